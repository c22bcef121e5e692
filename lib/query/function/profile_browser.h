#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "model/code/function_key.h"
#include "model/profile/explored_function.h"
#include "query/function/build_profile.h"
#include "query/function/function_details.h"

namespace cfgprof {

/// Gives any function of a catalogue with all its details, and keeps the last few builds open for the next. For one
/// thread at a time.
class ProfileBrowser {
 public:
  /// `render` runs on many threads at once. `keep` says whether there is room for more.
  using Render = std::function<std::string(const ExploredFunction&)>;
  using Keep = std::function<bool(const FunctionName&, Result<std::string>)>;

  ProfileBrowser(const Catalogue& catalogue, double infrequent_share)
      : catalogue_(&catalogue), infrequent_share_(infrequent_share), callees_(catalogue) {}

  /// With its timeline. Fails with ENOENT if the key names no function.
  Result<ExploredFunction> explore(const FunctionKey& key);

  /// Renders functions in the order in which a reader would miss them: `first`, what it calls, the `ranked`, and then
  /// whatever all those were seen to call. Only `first` and the hottest few get timelines.
  void tour(const FunctionName& first, std::span<const HotFunction> ranked, const Render& render, const Keep& keep,
            const Progress& progress);

 private:
  struct OpenBuild;
  using Build = Result<std::shared_ptr<OpenBuild>>;
  struct Wanted {
    FunctionKey key;
    bool simulated = false;
  };

  Build build(const std::string& key);
  Build load(const std::string& key);
  std::vector<Result<ExploredFunction>> explore_all(std::span<const Wanted> wanted);

  const Catalogue* catalogue_;
  double infrequent_share_;
  CalleeNames callees_;
  std::deque<std::pair<std::string, Build>> open_;  // the last used first
};

}  // namespace cfgprof
