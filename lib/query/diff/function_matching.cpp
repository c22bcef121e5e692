#include "query/diff/function_matching.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "analysis/compare/block_matching.h"
#include "model/code/build_names.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxComparedByContent = 300;
constexpr double kMinLikeness = 0.5;

using Functions = std::vector<const SideFunction*>;

/// The file name without its version, which stays the same when a library is upgraded.
std::string_view stem_of(const Module& module) { return module.name().substr(0, module.name().find(".so.")); }

/// A name taken from an IFUNC does not count: a build with symbols calls the same code something else.
bool is_nameless(const SampledBuild& build, const SideFunction& function) {
  return function.id && !build.profile->program().has_symbol(*function.id);
}

bool has_nameless(const SampledBuild& build) {
  return std::ranges::any_of(build.functions, [&](const SideFunction& each) { return is_nameless(build, each); });
}

std::set<std::string> names_in(const SampledBuild& build) {
  std::set<std::string> names;
  if (!build.profile) return names;
  const Program& program = build.profile->program();
  for (const FunctionId function : program.functions_with_names()) names.insert(stable_name(program.name_of(function)));
  return names;
}

/// What a function is compared by if its name does not identify it.
struct FunctionContent {
  std::string name;  // the stable name; empty if it has none
  Fingerprint fingerprint;

  /// Functions with different names never match, however alike their code.
  [[nodiscard]] double likeness(const FunctionContent& other) const {
    return name.empty() || other.name.empty() || name == other.name ? fingerprint.likeness(other.fingerprint) : 0;
  }
};

std::vector<std::optional<FunctionContent>> contents_of(const SampledBuild& build, const Functions& functions) {
  std::vector<std::optional<FunctionContent>> contents(std::min(functions.size(), kMaxComparedByContent));
  for (std::size_t i = 0; i < contents.size(); ++i) {
    const SideFunction& function = *functions[i];
    if (!function.id) continue;
    Result<AnalysedFunction> analysed = build.profile->analysis(*function.id);
    if (!analysed) continue;
    FunctionProfile code{.cfg = std::move(analysed->cfg)};
    build.profile->program().describe(code);
    contents[i] = FunctionContent{is_nameless(build, function) ? "" : stable_name(function.name), Fingerprint(code)};
  }
  return contents;
}

/// Pairs the functions of an old build with those of the corresponding new build.
class BuildPairing {
 public:
  BuildPairing(const SampledBuild& before, const SampledBuild& after) : before_(before), after_(after) {}

  [[nodiscard]] std::vector<FunctionPair> pairs() const {
    std::map<std::string, std::pair<Functions, Functions>> groups;
    const std::set<std::string> old_names = is_one_build() ? std::set<std::string>() : names_in(before_);
    const std::set<std::string> new_names = is_one_build() ? std::set<std::string>() : names_in(after_);
    const auto* const old_filter = !is_one_build() && has_nameless(after_) ? &new_names : nullptr;
    const auto* const new_filter = !is_one_build() && has_nameless(before_) ? &old_names : nullptr;
    for (const SideFunction& each : before_.functions) groups[key_of(before_, each, old_filter)].first.push_back(&each);
    for (const SideFunction& each : after_.functions) groups[key_of(after_, each, new_filter)].second.push_back(&each);

    std::vector<FunctionPair> all;
    for (auto& [key, group] : groups) {
      auto& [old_ones, new_ones] = group;
      if (key.empty() || old_ones.size() > 1 || new_ones.size() > 1) pair_by_content(old_ones, new_ones, all);
      if (!key.empty() && old_ones.size() == 1 && new_ones.size() == 1) {
        all.push_back({{&before_, old_ones[0]}, {&after_, new_ones[0]}});
        continue;
      }
      for (const SideFunction* each : old_ones) {
        all.push_back({{&before_, each}, {}, is_one_build() || (new_ones.empty() && new_names.contains(key))});
      }
      for (const SideFunction* each : new_ones) {
        all.push_back({{}, {&after_, each}, is_one_build() || (old_ones.empty() && old_names.contains(key))});
      }
    }
    return all;
  }

 private:
  [[nodiscard]] bool is_one_build() const { return before_.module.identity == after_.module.identity; }

  /// The key by which a function is paired. It is empty if only the content can match: the function has no name, or the
  /// other build is partly stripped and its names, `only_names`, lack this one.
  [[nodiscard]] std::string key_of(const SampledBuild& build, const SideFunction& function,
                                   const std::set<std::string>* only_names) const {
    if (build.module.kind == ModuleKind::Jit) return function.name;
    if (is_one_build() && function.place.address) return std::to_string(raw(*function.place.address));
    const std::string name = stable_name(function.name);
    const bool is_missing = function.id && only_names != nullptr && !only_names->contains(name);
    return is_missing || is_nameless(build, function) ? "" : name;
  }

  /// Pairs functions by their code, the most alike first, and removes those from the lists.
  void pair_by_content(Functions& old_ones, Functions& new_ones, std::vector<FunctionPair>& all) const {
    if (old_ones.empty() || new_ones.empty()) return;
    const auto old_contents = contents_of(before_, old_ones);
    const auto new_contents = contents_of(after_, new_ones);
    std::multimap<double, std::pair<std::size_t, std::size_t>, std::greater<>> candidates;
    for (std::size_t i = 0; i < old_contents.size(); ++i) {
      for (std::size_t j = 0; j < new_contents.size(); ++j) {
        if (!old_contents[i] || !new_contents[j]) continue;
        const double likeness = old_contents[i]->likeness(*new_contents[j]);
        if (likeness >= kMinLikeness) candidates.insert({likeness, {i, j}});
      }
    }
    for (const auto& [likeness, places] : candidates) {
      const SideFunction*& old_one = old_ones[places.first];
      const SideFunction*& new_one = new_ones[places.second];
      if (old_one == nullptr || new_one == nullptr) continue;
      all.push_back({{&before_, old_one}, {&after_, new_one}});
      old_one = new_one = nullptr;
    }
    std::erase(old_ones, nullptr);
    std::erase(new_ones, nullptr);
  }

  const SampledBuild& before_;
  const SampledBuild& after_;
};

/// Whether two builds are one program under two names, such as `server-1.4` and `server-1.5`: most of their time is in
/// functions that both have.
bool is_renamed(const SampledBuild& before, const SampledBuild& after) {
  double balance = 0;
  for (const FunctionPair& pair : BuildPairing(before, after).pairs()) {
    for (const SideFunction* function : {pair.before.function, pair.after.function}) {
      if (function != nullptr) balance += pair.matched && function->id ? function->seconds : -function->seconds;
    }
  }
  return balance > 0;
}

std::vector<const SampledBuild*> builds_of(const SampledSide& side) {
  std::vector<const SampledBuild*> builds;
  builds.reserve(side.builds.size());
  for (const SampledBuild& build : side.builds) builds.push_back(&build);
  return builds;
}

}  // namespace

std::string stable_name(std::string name) {
  for (const char* suffix : {" [clone .", ".isra.", ".constprop.", ".part.", ".lto_priv.", ".llvm."}) {
    name.erase(std::min(name.find(suffix), name.size()));
  }
  return name;
}

std::vector<FunctionPair> match_functions(const SampledSide& before, const SampledSide& after) {
  std::vector<const SampledBuild*> old_builds = builds_of(before);
  std::vector<const SampledBuild*> new_builds = builds_of(after);

  std::vector<FunctionPair> pairs;
  const auto pair_builds = [&](const std::function<bool(const SampledBuild&, const SampledBuild&)>& belong_together) {
    for (const SampledBuild*& old_one : old_builds) {
      const auto new_one =
          std::ranges::find_if(new_builds, [&](const SampledBuild* each) { return belong_together(*old_one, *each); });
      if (new_one == new_builds.end()) continue;
      std::ranges::move(BuildPairing(*old_one, **new_one).pairs(), std::back_inserter(pairs));
      new_builds.erase(new_one);
      old_one = nullptr;
    }
    std::erase(old_builds, nullptr);
  };
  const auto leave_unpaired = [&](bool (*is_chosen)(const SampledBuild*), bool matched) {
    for (const SampledBuild* build : old_builds | std::views::filter(is_chosen)) {
      for (const SideFunction& function : build->functions) pairs.push_back({{build, &function}, {}, matched});
    }
    for (const SampledBuild* build : new_builds | std::views::filter(is_chosen)) {
      for (const SideFunction& function : build->functions) pairs.push_back({{}, {build, &function}, matched});
    }
    std::erase_if(old_builds, is_chosen);
    std::erase_if(new_builds, is_chosen);
  };
  pair_builds([](const SampledBuild& a, const SampledBuild& b) { return a.module.identity == b.module.identity; });
  // These rows count as matched: every side has a kernel, even one that spent no time in it.
  leave_unpaired([](const SampledBuild* build) { return is_time_only(build->module); }, true);
  pair_builds([](const SampledBuild& a, const SampledBuild& b) { return stem_of(a.module) == stem_of(b.module); });
  // Detecting a rename is expensive, so try only the hottest remaining build of each side.
  pair_builds([&](const SampledBuild& a, const SampledBuild& b) {
    return &a == old_builds[0] && &b == new_builds[0] && is_renamed(a, b);
  });
  leave_unpaired([](const SampledBuild* /*any*/) { return true; }, false);
  return pairs;
}

}  // namespace cfgprof
