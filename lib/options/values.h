#pragma once

#include <sys/types.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

// Parsers of option values. They ignore surrounding spaces, and letter case where it has no meaning.

/// The text in lower case, without surrounding spaces.
std::string tidied(std::string_view text);

/// Any text that is not empty, unchanged, since a path may begin or end with a space.
Result<std::string> parse_text(const std::string& text);
/// Like `parse_text`, but trimmed.
Result<std::string> parse_name(std::string_view text);
Result<std::uint64_t> parse_whole_number(std::string_view text);
/// "1", "0.5%" or "0,5" as a share of 1.
Result<double> parse_percent(std::string_view text);
/// Adds one process id, or a list of them as `pidof` and `pgrep` print it.
Result<> add_pids(std::vector<pid_t>& pids, std::string_view text);
/// Adds KEY=VALUE to the labels that samples will carry. Keys that cfgprof sets itself, such as `unit`, are refused.
Result<> add_label(Labels& labels, std::string_view text);
/// Adds KEY=VALUE to the labels by which samples are selected. Any key is allowed.
Result<> add_label_to_match(Labels& labels, std::string_view text);

/// A parser that accepts one of a fixed set of words, and returns that word's value.
template <typename T>
class Choices {
 public:
  Choices(std::initializer_list<std::pair<std::string_view, T>> choices) : choices_(choices) {}

  [[nodiscard]] std::string words() const {
    std::string all;
    for (const auto& [word, value] : choices_) all.append(all.empty() ? "" : "|").append(word);
    return all;
  }

  Result<T> operator()(std::string_view text) const {
    const std::string wanted = tidied(text);
    for (const auto& [word, value] : choices_) {
      if (word == wanted) return value;
    }
    return fail("'{}' is not one of {}", text, words());
  }

 private:
  std::vector<std::pair<std::string_view, T>> choices_;
};

}  // namespace cfgprof
