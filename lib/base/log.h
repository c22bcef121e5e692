#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace cfgprof {

enum class LogLevel { Debug, Note, Warning, Error, Nothing };

/// Messages go to standard error, each as "PROGRAM: text" with other people's text made safe. For the journal, a
/// priority takes the place of the name. CFGPROF_LOG=debug shows more. Call this before starting any thread.
void start_log(const std::string& program, LogLevel lowest = LogLevel::Note);

/// Called as `log_warning(text)` or `log_warning("{} is missing", path)`, from any thread.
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

/// Leaves `line` at the foot of the terminal until the next message or call. An empty one clears it.
void show_status_line(std::string_view line);

}  // namespace cfgprof
