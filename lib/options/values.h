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

// Option values as people type them: any letter case, and spaces around.

std::string tidied(std::string_view text);

Result<std::string> parse_text(const std::string& text);
/// Without the spaces around it, which a path may need but a name does not.
Result<std::string> parse_name(std::string_view text);
Result<std::uint64_t> parse_whole_number(std::string_view text);
/// "1", "0.5%" or "0,5" as a share of 1.
Result<double> parse_percent(std::string_view text);
/// Adds one process id, or a list of them as `pidof` and `pgrep` print it.
Result<> add_pids(std::vector<pid_t>& pids, std::string_view text);
/// Adds KEY=VALUE to the labels that samples will carry. The keys that cfgprof keeps for itself are refused.
Result<> add_label(Labels& labels, std::string_view text);
/// Adds KEY=VALUE, of any key, to the labels that select samples.
Result<> add_label_to_match(Labels& labels, std::string_view text);

/// One of a few words, each of which stands for a value.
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
