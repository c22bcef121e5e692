#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/name_match.h"
#include "pipeline/ranking.h"

namespace cfgprof {

/// Finds the one function, among those of several programs, that a user means by a name, by `0xADDRESS` or by
/// `MODULE+0xADDRESS`.
class FunctionSearch {
 public:
  explicit FunctionSearch(std::string typed) : typed_(std::move(typed)) {}

  /// Says whether the program holds a better match than any before it.
  bool look_in(const Program& program, const TimeByFunction& times);
  /// Fails with a list of candidates if the name is ambiguous or unknown.
  [[nodiscard]] Result<FunctionId> result() const;

 private:
  struct Candidate {
    FunctionId function{};
    std::string name;
    std::string place;
    std::string build_id;
    double share = 0;
  };

  [[nodiscard]] bool has_match() const { return best_ < NameMatch::Similar; }
  [[nodiscard]] std::string listing() const;

  std::string typed_;
  NameMatch best_ = NameMatch::None;
  std::vector<Candidate> candidates_;  // all as good as `best_`
};

}  // namespace cfgprof
