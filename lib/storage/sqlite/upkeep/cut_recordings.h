#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "model/evidence/recording_marks.h"
#include "storage/sqlite/connection.h"

// A perf.data file may be imported several times, truncated at different places. A database keeps the longest import.

namespace cfgprof {

/// Whether the database holds a longer recording that begins with this one.
Result<bool> holds_longer_copy(Connection& database, const RecordingMarks& recording);
/// Stores the marks of a run's recording. Does nothing if there is no such run.
Result<> note_recording(Connection& database, const std::string& run, const RecordingMarks& recording);
/// The names of the runs of which the database holds a longer copy.
Result<std::set<std::string>> cut_off_runs(Connection& database);
/// Deletes those runs, and returns the number of their samples. Call it in a transaction.
Result<std::uint64_t> delete_cut_off_runs(Connection& database);

}  // namespace cfgprof
