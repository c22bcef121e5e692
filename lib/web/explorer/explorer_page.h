#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "model/code/function_key.h"
#include "model/profile/call_profile.h"
#include "model/profile/explored_function.h"
#include "model/profile/stacks/flame_graph.h"
#include "model/profile/summary.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// All that the explorer shows of one function, as the JSON that page/data_types.d.ts describes.
std::string page_function(const ExploredFunction& explored, const ViewOptions& options);

/// A simulation, or the reason for its absence, likewise.
std::string page_pipeline(const Result<Timeline>& timeline);

/// The JSON that replaces a function's if it cannot be shown.
std::string page_failure(const std::string& why);

/// The explorer: one HTML document that loads no other file.
class ExplorerPage {
 public:
  ExplorerPage(Ranking ranking, const ViewOptions& options);

  /// Embeds a function; the page opens on the first one. Returns whether there is room for more.
  bool add(const FunctionName& function, std::string_view packed);
  /// Embeds the flame graph of all stacks.
  void add_flame(const FlameGraph& flame);
  /// Makes the page open on its flame graph: on the callers and callees of `focus`, unless that has no name.
  void open_on_flame(FlameFunction focus) { first_flame_ = std::move(focus); }

  /// The page with the functions that were added. It works offline.
  [[nodiscard]] std::string standalone() const { return html(false); }
  /// The page for `cfgprof serve`, which fetches each function from the server.
  [[nodiscard]] std::string live() const { return html(true); }

 private:
  [[nodiscard]] std::string index(bool live) const;
  [[nodiscard]] std::string html(bool live) const;

  Ranking ranking_;
  ViewOptions options_;
  std::size_t unlisted_ = 0;
  std::set<FunctionKey> listed_;
  std::vector<FunctionName> embedded_;
  std::string packed_;  // a line for each of `embedded_`
  std::string packed_flame_;
  std::optional<FlameFunction> first_flame_;
};

/// The explorer with a single function in it.
std::string cfg_html(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

}  // namespace cfgprof
