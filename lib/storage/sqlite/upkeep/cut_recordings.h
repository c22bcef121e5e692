#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "model/evidence/recording_marks.h"
#include "storage/sqlite/connection.h"

// Of several imports of one recording that were cut off at different places, a database keeps only the longest.

namespace cfgprof {

/// Whether it holds a recording that begins with this one, and goes on.
Result<bool> holds_longer_copy(Connection& database, const RecordingMarks& recording);
/// Does nothing if there is no such run.
Result<> note_recording(Connection& database, const std::string& run, const RecordingMarks& recording);
/// The names of the runs of which it holds a longer copy.
Result<std::set<std::string>> cut_off_runs(Connection& database);
/// Deletes those runs, and returns their samples. Call it in a transaction.
Result<std::uint64_t> delete_cut_off_runs(Connection& database);

}  // namespace cfgprof
