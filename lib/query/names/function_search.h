#pragma once

#include <functional>
#include <string>
#include <vector>

#include "query/catalogue/function_time.h"
#include "query/names/name_match.h"

namespace cfgprof {

/// The address that `typed` gives in a module of this name: hex digits, with or without `MODULE+` and `0x` before them,
/// or `NAME at 0xADDRESS`, as `top` lists namesakes.
std::optional<ElfAddress> address_in(std::string_view module, std::string_view typed);
/// False only if `typed` has the form `NAME at 0xADDRESS`, with another name.
bool fits_name_before_address(std::string_view name, std::string_view typed);

/// Searches several programs for the one function that a user means by a name, `0xADDRESS` or `MODULE+0xADDRESS`. Many
/// programs have code at any given address, so for an address a function with samples wins, then one that starts there,
/// then the first found. A name may be any alias, and an IFUNC's name means its sampled implementations. Among
/// functions of one name, those with samples win. A function that has a graph beats any that has none, and of a
/// JIT's compilations of one function, the hottest wins.
class FunctionSearch {
 public:
  explicit FunctionSearch(std::string typed) : typed_(std::move(typed)) {}

  /// Called only for the functions that match, since summing the samples of a whole build is slow in a fleet.
  using TimesOf = std::function<Result<TimeByFunction>(std::span<const FunctionId>)>;

  /// Returns whether this program has a better match than all before it. Without `times_of`, no function has samples.
  /// `symbol_files` are a stripped program's debug files, which have its functions' aliases.
  Result<bool> look_in(const Module& module, const Program& program, const TimesOf& times_of = {},
                       std::span<const ElfImage> symbol_files = {});
  [[nodiscard]] bool has_match() const { return best_.name < NameMatch::Similar; }
  [[nodiscard]] bool ignored_case() const { return best_.name == NameMatch::OtherCase; }
  /// Whether the best match was found by name and has no samples.
  [[nodiscard]] bool name_is_unsampled() const { return best_.unsampled_name; }
  /// Whether it is listed under another name, as when the linker has folded two functions into one.
  [[nodiscard]] bool name_is_alias() const { return is_alias_; }
  /// Fails with a list of candidates if the name is ambiguous or unknown.
  [[nodiscard]] Result<FunctionId> result() const;
  /// Lists the compilations among which `result` chose; empty unless there were several.
  [[nodiscard]] std::string compilations() const {
    return is_one_jit_function() && candidates_.size() > 1 ? listing() : "";
  }

 private:
  struct Candidate {
    FunctionId function{};
    std::string name;
    std::string place;
    std::string build_id;
    double share = 0;
    std::string jit;  // the identity of its module, if that is a JIT's
  };

  /// Lower is better.
  struct Rank {
    bool is_suggestion = true;
    bool lacks_graph = false;
    NameMatch name = NameMatch::None;
    bool unsampled_address = false;
    bool past_entry = false;
    bool unsampled_name = false;  // for a name; unlike with an address, all ties are listed

    friend auto operator<=>(const Rank&, const Rank&) = default;
  };

  void consider(const Module& module, const Program& program, const TimeByFunction& times, FunctionId function,
                Rank rank);
  [[nodiscard]] bool is_one_jit_function() const;
  [[nodiscard]] std::string stripped_hint() const;
  [[nodiscard]] std::string listing() const;

  std::string typed_;
  std::vector<std::string> stripped_;  // the modules in which a name could be missing
  Rank best_;
  bool is_alias_ = false;
  std::vector<Candidate> candidates_;  // all as good as `best_`
};

}  // namespace cfgprof
