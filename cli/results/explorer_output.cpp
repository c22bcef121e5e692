#include "cli/results/explorer_output.h"

#include <algorithm>

#include "cli/results/output.h"
#include "query/function/profile_browser.h"
#include "web/explorer/explorer_page.h"
#include "web/explorer/page_function.h"

namespace cfgprof {
namespace {

Result<FunctionName> choose_first(const Catalogue& catalogue, const std::optional<std::string>& name,
                                  const Ranking& ranking, double infrequent_share) {
  if (name) return find_function(catalogue, *name, terminal_progress());
  const auto hottest = std::ranges::find_if(ranking.functions, [](const auto& hot) { return hot.address.has_value(); });
  if (hottest != ranking.functions.end()) return FunctionName{hottest->binary, hottest->name, hottest->address};
  // There is none, and this says why.
  ASSIGN_OR_RETURN(const FunctionReport report,
                   report_function(catalogue, name, infrequent_share, terminal_progress()));
  return FunctionName{report.context.binary, report.function.cfg.name, report.function.cfg.address};
}

}  // namespace

Result<int> show_explorer(const Catalogue& catalogue, const std::optional<std::string>& first,
                          const GraphOutput& output) {
  Ranking ranking;
  if (catalogue.require_samples()) {
    ASSIGN_OR_RETURN(ranking, rank_functions(catalogue, 0, terminal_progress()));
  }
  ASSIGN_OR_RETURN(const FunctionName start, choose_first(catalogue, first, ranking, output.infrequent_share));

  ExplorerPage page(ranking, output.view);
  const auto render = [&](const ExploredFunction& explored) {
    return packed_for_page(page_function(explored, output.view));
  };
  const auto keep = [&](const FunctionName& function, Result<std::string> packed) {
    return page.add(function, packed ? *packed : packed_for_page(page_failure(packed.error().message)));
  };
  ProfileBrowser(catalogue, output.infrequent_share).tour(start, ranking.functions, render, keep, terminal_progress());
  return deliver(page.standalone());
}

}  // namespace cfgprof
