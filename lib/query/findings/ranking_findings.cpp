#include <algorithm>

#include "analysis/derive/findings.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "query/catalogue/build_code.h"
#include "query/function/call_finder.h"
#include "query/summary/ranking.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxFunctionsWithFindings = 10;
constexpr double kMinShareForFindings = 0.01;

Result<> add_findings_in(const Catalogue& catalogue, const StoredBuild& stored, std::span<HotFunction* const> rows) {
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::open(catalogue, stored));
  CalleeNames callees(catalogue);
  CallFinder calls(build, callees);
  std::optional<Result<DebugInfo>> debug;
  DebugSearch search = catalogue.query().debug;
  search.may_download = false;  // `top` should not have to wait for a download
  for (HotFunction* row : rows) {
    const std::optional<FunctionId> id = build.program().function_at(row->address.value_or(ElfAddress{}));
    if (!id) continue;
    Result<FunctionProfile> function = build.profile(*id, 0);
    if (!function) {
      log_note("{} has no findings: {}", shortened(printable(row->name), 80), function.error().message);
      continue;
    }
    calls.add_calls(*function);
    if (findings_of(*function).empty()) continue;  // reading DWARF is slow, and only findings need it
    if (!debug) debug.emplace(open_debug_info(build.program().image(), stored.paths, search));
    if (Result<DebugInfo>& lines = *debug) function->source = lines->map(function->cfg.instructions);
    row->findings = findings_of(*function);
  }
  return {};
}

}  // namespace

Result<> add_findings(const Catalogue& catalogue, Ranking& ranking, const Progress& progress) {
  std::vector<HotFunction*> hottest;  // by their own time, whatever the ranking's order
  for (HotFunction& row : ranking.functions) {
    if (row.share >= kMinShareForFindings) hottest.push_back(&row);
  }
  std::ranges::stable_sort(hottest, std::greater(), &HotFunction::share);
  hottest.resize(std::min(hottest.size(), kMaxFunctionsWithFindings));
  std::vector<std::pair<const StoredBuild*, std::vector<HotFunction*>>> builds;
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    std::vector<HotFunction*> rows;
    for (HotFunction* row : hottest) {
      if (row->address && row->has_graph && row->binary == build.summary.module) rows.push_back(row);
    }
    if (!rows.empty()) builds.emplace_back(&build, std::move(rows));
  }
  progress("looking for findings", 0, builds.size());
  return parallel_in_order(
      builds.size(), [&](std::size_t i) { return add_findings_in(catalogue, *builds[i].first, builds[i].second); },
      [](std::size_t /*index*/, Result<> added) { return added; });
}

}  // namespace cfgprof
