#pragma once

#include <string>

#include "base/files/scratch_folder.h"
#include "base/result.h"

namespace cfgprof {

/// What a process that parses other people's files needs beyond reading files and computing.
struct ReaderNeeds {
  std::string database;  // a file, or empty
  bool writes_database = false;
  std::string cache;  // a folder to write, or empty
  bool runs_programs = false;
  bool uses_network = false;
  bool listens_on_low_port = false;
};

/// Gives up everything else for good. Unlike in `confine_this_process`, files can still be opened, since only parsing
/// tells which debug files and sources are wanted. For that, root keeps CAP_DAC_READ_SEARCH. Call it before any thread
/// starts. docs/reference/security.md says what holds on which kernel.
Result<> confine_reader(const ReaderNeeds& needs, const ScratchFolder& scratch);

/// If so, the process cannot count on writing a folder, whatever access(2) says.
bool is_confined_reader();

}  // namespace cfgprof
