#pragma once

#include <string>
#include <string_view>

namespace cfgprof {

/// Sends the log to standard error, each line as "PROGRAM: text" with other people's text made safe.
/// For the journal, a priority takes the place of the name. CFGPROF_LOG=debug shows more.
void start_messages(const std::string& program);

void report_error(std::string_view message);
void report_warning(std::string_view message);
void report_note(std::string_view message);

/// Leaves `line` at the foot of the terminal until the next message or call. An empty one clears it.
void show_status_line(std::string_view line);

}  // namespace cfgprof
