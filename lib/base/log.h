#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace cfgprof {

enum class LogLevel { Debug, Note, Warning, Error, Nothing };

/// Sets up logging to standard error, as "PROGRAM: text" with control characters escaped. For systemd's journal, a
/// priority replaces the name. CFGPROF_LOG=debug adds debug messages. Call this before starting any thread.
void start_log(const std::string& program, LogLevel lowest = LogLevel::Note);

/// Logs at one level. Call it as `log_warning(text)` or `log_warning("{} is missing", path)`, from any thread.
struct Logger {
  LogLevel level;

  void operator()(std::string_view message) const;

  template <typename First, typename... Rest>
  void operator()(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) const {
    (*this)(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
  }
};

inline constexpr Logger log_debug{LogLevel::Debug};
inline constexpr Logger log_note{LogLevel::Note};
inline constexpr Logger log_warning{LogLevel::Warning};
inline constexpr Logger log_error{LogLevel::Error};

/// Shows `line` on the terminal's last line until the next log message or call. An empty `line` clears it.
void show_status_line(std::string_view line);

}  // namespace cfgprof
