#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "base/progress.h"
#include "model/code/function_key.h"
#include "model/profile/explored_function.h"
#include "query/findings/call_times.h"
#include "query/names/callee_names.h"

namespace cfgprof {

/// Supplies the explorer page with any function of a catalogue, with all its details. It caches the most recently used
/// builds. Not thread-safe.
class ProfileBrowser {
 public:
  /// Called on many threads at once.
  using Render = std::function<std::string(const ExploredFunction&)>;
  /// Receives a rendered function, and returns whether there is room for more.
  using Keep = std::function<bool(const FunctionName&, Result<std::string>)>;

  ProfileBrowser(const Catalogue& catalogue, double infrequent_share)
      : catalogue_(&catalogue), infrequent_share_(infrequent_share), callees_(catalogue) {}

  /// Returns the function without a timeline. Fails with ENOENT if the key names no function.
  Result<ExploredFunction> explore(const FunctionKey& key);
  /// See `simulate_timeline`.
  Result<Timeline> simulate(const FunctionKey& key, std::optional<BlockId> block);

  /// Renders functions, the most useful first, until `keep` has no room: `first`, its callees, the `ranked` functions,
  /// and then whatever those were observed to call. Only `first` and the hottest get timelines.
  /// Functions of binaries that are not selected are left out.
  void render_in_order(const FunctionName& first, std::span<const HotFunction> ranked, const Render& render,
                       const Keep& keep, const Progress& progress);

 private:
  struct OpenBuild;
  using Build = Result<std::shared_ptr<OpenBuild>>;
  struct Request {
    FunctionKey key;
    bool with_timeline = false;
  };

  Build build(const std::string& key);
  Build load(const std::string& key);
  std::vector<Result<ExploredFunction>> explore_all(std::span<const Request> requests);

  const Catalogue* catalogue_;
  double infrequent_share_;
  CalleeNames callees_;
  std::optional<CallTimes> call_times_;             // read with the first build
  std::deque<std::pair<std::string, Build>> open_;  // most recently used first
};

}  // namespace cfgprof
