#pragma once

#include <mutex>

#include "storage/evidence_reader.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// Implements `EvidenceReader::evidence`, and with `only` `evidence_in`.
Result<Evidence> sum_stored_evidence(Connection& database, const Selection& selection, const std::string& identity,
                                     EvidenceDetail detail, const CodePart* only);

/// Implements `EvidenceReader::sample_sums`. It locks the database's `mutex` only while it reads, since a ranking sums
/// several builds at once.
Result<Evidence> sum_stored_samples(Connection& database, std::mutex& mutex, const Selection& selection,
                                    const std::string& identity);

}  // namespace cfgprof
