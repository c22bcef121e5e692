#pragma once

#include <string>
#include <vector>

#include "base/progress.h"
#include "ingest/import/kernel_symbol_finder.h"
#include "model/evidence/batch.h"
#include "storage/sqlite/upkeep/side_database.h"

namespace cfgprof {

struct ImportOptions {
  std::string database;
  std::string recording;              // "-" is standard input
  std::vector<std::string> binaries;  // files that the user named
  Labels labels;
  KernelSymbolPlaces kernel_symbols{};
};

struct Imported {
  std::uint64_t samples = 0;  // in the recording: those kept, and those dropped for any reason but `lost`
  CollectionTotals totals;
  std::uint64_t branches = 0;  // taken branches that were kept
  bool is_new = true;          // false if the database held it already, so that at most some binaries were added
};

/// Reads a perf.data file to its end, and only then writes it to the database, in one transaction. If the database
/// stays locked, the recording goes to `side`, and the error says so.
Result<Imported> import_recording(const ImportOptions& options, ReservedSideDatabase& side, const Progress& progress);

}  // namespace cfgprof
