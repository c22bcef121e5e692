#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/result.h"
#include "support/catch.h"

namespace cfgprof::test {

/// The value of a result that must be good; otherwise the test fails with its message.
template <typename T>
T must(Result<T> result) {
  if (!result) FAIL(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <typename T>
T must(std::optional<T> value) {
  if (!value) FAIL("the value is absent");
  return std::move(value).value();  // NOLINT(bugprone-unchecked-optional-access): FAIL throws
}

/// The message of a result that must be bad.
template <typename T>
std::string error_of(const Result<T>& result) {
  if (result) FAIL("it succeeded, and should have failed");
  return result.error().message;
}

/// What a command prints. The test fails if the command does.
std::string output_of(const std::vector<std::string>& command);

enum class Lack : std::uint8_t { Hardware, Privilege, SharedFiles };

/// Says that the running test is skipped, and why. In CI only a lack of hardware may skip a test; any other fails it.
void note_skip(Lack lack, std::string_view reason);

}  // namespace cfgprof::test

#define SKIP_UNLESS(condition, lack, reason)                           \
  do {                                                                 \
    if (!(condition)) {                                                \
      ::cfgprof::test::note_skip(::cfgprof::test::Lack::lack, reason); \
      return;                                                          \
    }                                                                  \
  } while (false)
