#pragma once

#include <set>
#include <string>
#include <string_view>

#include "model/code/function_key.h"
#include "model/profile/call_profile.h"
#include "model/profile/profile.h"
#include "model/profile/summary.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A function's JSON as a page holds it: deflated, in base64. Only the one on view is ever unpacked.
std::string packed_for_page(std::string_view json);

/// The explorer: one HTML document that loads no other file.
class ExplorerPage {
 public:
  ExplorerPage(Ranking ranking, const ViewOptions& options);

  /// The page opens on the first. Says whether there is room for more.
  bool add(const FunctionName& function, std::string_view packed);

  /// Holds the functions that were added, and works offline.
  [[nodiscard]] std::string standalone() const { return html(false); }
  /// Asks its server for each function.
  [[nodiscard]] std::string live() const { return html(true); }

 private:
  [[nodiscard]] std::string index(bool live) const;
  [[nodiscard]] std::string html(bool live) const;

  Ranking ranking_;
  ViewOptions options_;
  std::size_t unlisted_ = 0;
  std::set<FunctionKey> listed_;
  std::vector<FunctionName> held_;
  std::string packed_;  // a line for each of `held_`
};

/// The explorer with a single function in it.
std::string cfg_html(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

}  // namespace cfgprof
