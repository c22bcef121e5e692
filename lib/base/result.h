#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <tl/expected.hpp>
#include <utility>

namespace cfgprof {

/// A failure, with a message for the user that gives the cause and, where there is one, the remedy.
struct Error {
  std::string message;
  int system_code = 0;              // an errno value, or 0; never a code of any other kind
  std::error_code protocol_code{};  // a network library's or a server's own code; its category says whose
  bool is_wrong_usage = false;      // the command line is at fault
};

template <typename T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

template <typename... Args>
[[nodiscard]] Failure fail(fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Error{fmt::format(format, std::forward<Args>(args)...)});
}

/// "what: strerror(system_code)", or the second part alone if `what` is empty.
[[nodiscard]] inline Failure fail_with_code(int system_code, const std::string& what = "") {
  return Failure(Error{what + (what.empty() ? "" : ": ") + std::generic_category().message(system_code), system_code});
}

/// "what: strerror(errno)". Call it straight after the system call that failed.
template <typename... Args>
[[nodiscard]] Failure fail_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int code = errno;
  return fail_with_code(code, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace cfgprof

#define CFGPROF_JOIN_EXPANDED(a, b) a##b
#define CFGPROF_JOIN(a, b) CFGPROF_JOIN_EXPANDED(a, b)

#define CFGPROF_RETURN_IF_ERROR(result, ...)                                                            \
  do {                                                                                                  \
    if (auto result = (__VA_ARGS__); !(result)) return ::cfgprof::Failure(std::move((result).error())); \
  } while (false)

#define RETURN_IF_ERROR(...) CFGPROF_RETURN_IF_ERROR(CFGPROF_JOIN(result_, __COUNTER__), __VA_ARGS__)

#define CFGPROF_ASSIGN_OR_RETURN(result, target, ...)                    \
  auto result = (__VA_ARGS__);                                           \
  if (!(result)) return ::cfgprof::Failure(std::move((result).error())); \
  target = std::move(*(result))

/// ASSIGN_OR_RETURN(const auto file, open_file(path));
#define ASSIGN_OR_RETURN(target, ...) CFGPROF_ASSIGN_OR_RETURN(CFGPROF_JOIN(result_, __COUNTER__), target, __VA_ARGS__)
