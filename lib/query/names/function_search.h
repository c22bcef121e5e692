#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "query/catalogue/function_time.h"
#include "query/names/name_match.h"

namespace cfgprof {

/// Finds the one function, among those of several programs, that a user means by a name, by `0xADDRESS` or by
/// `MODULE+0xADDRESS`. Many programs hold any given address, so there a function with samples wins, then one that
/// starts at it; of those without samples, the first found. A name may be any alias, and an IFUNC's stands for what it
/// chose. Of namesakes, those with samples win.
class FunctionSearch {
 public:
  explicit FunctionSearch(std::string typed) : typed_(std::move(typed)) {}

  /// Asked only about the functions that match, since in a fleet the samples of a whole build take long to sum.
  using TimesOf = std::function<Result<TimeByFunction>(std::span<const FunctionId>)>;

  /// Says whether the program holds a better match than any before it. Without `times_of`, nothing has samples.
  Result<bool> look_in(const Module& module, const Program& program, const TimesOf& times_of = {});
  [[nodiscard]] bool has_match() const { return best_.name < NameMatch::Similar; }
  [[nodiscard]] bool match_is_idle() const { return best_.idle; }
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

  /// The less, the better.
  struct Rank {
    NameMatch name = NameMatch::None;
    bool unsampled = false;
    bool past_entry = false;
    bool idle = false;  // as `unsampled`, but for a name, whose equals are all listed

    friend auto operator<=>(const Rank&, const Rank&) = default;
  };

  void consider(const Module& module, const Program& program, const TimeByFunction& times, FunctionId function,
                Rank rank);
  [[nodiscard]] std::string stripped_note() const;
  [[nodiscard]] std::string listing() const;

  std::string typed_;
  std::vector<std::string> stripped_;  // the modules in which a name could be missing
  Rank best_;
  std::vector<Candidate> candidates_;  // all as good as `best_`
};

}  // namespace cfgprof
