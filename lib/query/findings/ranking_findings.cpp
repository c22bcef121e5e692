#include "query/findings/ranking_findings.h"

#include <algorithm>
#include <set>

#include "analysis/findings/findings.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "query/catalogue/build_code.h"
#include "query/findings/call_times.h"
#include "query/findings/own_caller.h"
#include "query/findings/runtime_libraries.h"
#include "query/function/call_finder.h"
#include "query/summary/ranking.h"

namespace cfgprof {
namespace {

constexpr std::size_t kRowsExamined = 25;
constexpr std::size_t kMaxHotFunctions = 10;  // among those
constexpr std::size_t kMaxCallersInBuild = 24;
/// With more rows of traces than this, fitting a build's functions together is slow. It is then done only if one of
/// them shows some sign of a finding alone.
constexpr std::size_t kMaxRunsFittedUnasked = 200;

/// The places in one build that may have findings.
struct PlacesToExamine {
  const StoredBuild* build = nullptr;
  std::vector<ElfAddress> hot_functions;
  std::vector<FileOffset> calls;  // the likeliest first
};

std::vector<FunctionId> functions_at(const PlacesToExamine& places, const Program& program) {
  std::set<FunctionId> functions;
  const auto add = [&](std::optional<ElfAddress> address) {
    if (const std::optional<FunctionId> id = address ? program.function_at(*address) : std::nullopt)
      functions.insert(*id);
  };
  for (const FileOffset call : places.calls) {
    if (functions.size() < kMaxCallersInBuild) add(to_elf_address(program.image().segments(), call));
  }
  std::ranges::for_each(places.hot_functions, add);
  return {functions.begin(), functions.end()};
}

/// Looks for findings in the functions of one build.
class BuildExaminer {
 public:
  BuildExaminer(const Catalogue& catalogue, const CallTimes& times, const BuildProfile& build)
      : times_(times), build_(build), callees_(catalogue), calls_(build, callees_), search_(catalogue.query().debug) {
    search_.may_download = false;  // `top` should not have to wait for a download
  }

  std::vector<Finding> findings_in(FunctionId id) {
    if (!build_.has_evidence(id)) return {};
    const bool is_screened =
        times_.fitting() == Fitting::WithOthers && build_.evidence().runs().size() > kMaxRunsFittedUnasked;
    if (is_screened && !suspect(id, Fitting::Alone)) return {};
    std::optional<Suspect> found = suspect(id, times_.fitting());
    if (!found) return {};
    if (!debug_) debug_.emplace(open_debug_info(build_.program().image(), build_.paths(), search_));
    if (Result<DebugInfo>& lines = *debug_) {
      found->function.source = lines->map(found->function.cfg.instructions);
      found->time.own_caller = own_caller_of(build_, found->function, times_, *lines);
    }
    return findings_of(found->function, found->time);
  }

 private:
  struct Suspect {
    FunctionProfile function;
    TimeInFunction time;
  };

  std::optional<Suspect> suspect(FunctionId id, Fitting fitting) {
    Result<FunctionProfile> function = build_.profile(id, fitting);
    if (!function) {
      log_note("{} has no findings: {}", shortened(printable(build_.program().name_of(id)), 80),
               function.error().message);
      return std::nullopt;
    }
    calls_.add_calls(*function);
    TimeInFunction time = times_.time_in(build_, *function, fitting);
    if (!may_have_findings(*function, time)) return std::nullopt;
    return Suspect{std::move(*function), std::move(time)};
  }

  const CallTimes& times_;
  const BuildProfile& build_;
  CalleeNames callees_;
  CallFinder calls_;
  DebugSearch search_;
  std::optional<Result<DebugInfo>> debug_;
};

Result<std::vector<PlacedFinding>> findings_in_build(const Catalogue& catalogue, const CallTimes& times,
                                                     const PlacesToExamine& places) {
  const StoredBuild& stored = *places.build;
  ASSIGN_OR_RETURN(Program program, open_named_program(catalogue, stored));
  const std::vector<FunctionId> functions = functions_at(places, program);
  ASSIGN_OR_RETURN(const BuildProfile build,
                   times.fitting() == Fitting::Alone
                       ? BuildProfile::load_only(catalogue, stored, std::move(program), functions)
                       : BuildProfile::load(catalogue, stored, std::move(program)));
  BuildExaminer examiner(catalogue, times, build);
  std::vector<PlacedFinding> found;
  for (const FunctionId id : functions) {
    const FunctionName name{stored.summary.module, build.program().name_of(id), build.program().address_of(id)};
    for (Finding& each : examiner.findings_in(id)) found.push_back({name, std::move(each)});
  }
  return found;
}

std::vector<PlacesToExamine> places_to_examine(const Catalogue& catalogue, const Ranking& ranking,
                                               const CallTimes& times) {
  std::vector<const HotFunction*> hottest;  // by their own time, whatever the ranking's order
  for (const HotFunction& row : ranking.functions) {
    if (row.share >= kMinShareAtStake && row.samples >= kMinSamplesAtStake && row.address && row.has_graph &&
        !is_runtime_library(row.binary))
      hottest.push_back(&row);
  }
  std::ranges::stable_sort(hottest, std::greater(), &HotFunction::share);
  hottest.resize(std::min(hottest.size(), kMaxHotFunctions));
  std::vector<PlacesToExamine> all;
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    const Module& module = build.summary.module;
    PlacesToExamine places{&build};
    for (const HotFunction* row : hottest) {
      if (row->binary == module) places.hot_functions.push_back(row->address.value_or(ElfAddress{}));
    }
    if (module.kind == ModuleKind::File && build.summary.code_stored && !is_runtime_library(module))
      places.calls = times.notable_calls(module);
    if (!places.hot_functions.empty() || !places.calls.empty()) all.push_back(std::move(places));
  }
  return all;
}

/// Whether no function that the ranking leaves out can be among those whose own time is examined.
bool has_the_hottest(const Ranking& ranking) {
  const std::vector<HotFunction>& rows = ranking.functions;
  double listed = 0;
  for (const HotFunction& row : rows) listed += row.share;
  return listed > 1 - kMinShareAtStake ||
         (rows.size() >= kRowsExamined && std::ranges::is_sorted(rows, std::greater(), &HotFunction::share));
}

/// To say that nothing is worth changing would contradict other findings with about as much at stake.
void remove_needless_last_resorts(std::vector<PlacedFinding>& all) {
  double found = 0;
  for (const PlacedFinding& each : all) found += each.finding.is_last_resort ? 0 : each.finding.seconds_at_stake;
  std::erase_if(all, [&](const PlacedFinding& each) {
    return each.finding.is_last_resort && found >= each.finding.seconds_at_stake / 2;
  });
}

/// A line that was inlined into several functions is listed once, under the one where it costs most.
std::vector<PlacedFinding> one_for_each_line(std::vector<PlacedFinding> all) {
  const auto stake = [](const PlacedFinding& each) { return each.finding.seconds_at_stake; };
  std::ranges::stable_sort(all, std::greater(), stake);
  std::vector<PlacedFinding> kept;
  for (PlacedFinding& each : all) {
    const auto same = std::ranges::find_if(kept, [&](const PlacedFinding& other) {
      return other.finding.kind == each.finding.kind && other.finding.source == each.finding.source &&
             !each.finding.source.empty() && other.function.module == each.function.module;
    });
    if (same == kept.end()) {
      kept.push_back(std::move(each));
      continue;
    }
    same->finding.seconds_at_stake += each.finding.seconds_at_stake;
    same->finding.share_at_stake += each.finding.share_at_stake;
  }
  std::ranges::stable_sort(kept, std::greater(), stake);
  return kept;
}

}  // namespace

Result<> add_findings(const Catalogue& catalogue, Ranking& ranking, const Progress& progress) {
  if (!catalogue.measure().is_time()) return {};
  if (CallTimes::is_too_large(catalogue)) {
    log_note(
        "the selection is too large for findings about callers and system calls; narrow it with --since or --label");
  }
  const CallTimes times = CallTimes::load(catalogue);
  std::optional<Ranking> hottest;
  if (!has_the_hottest(ranking)) {
    ASSIGN_OR_RETURN(hottest, rank_functions(catalogue, kRowsExamined, progress));
  }
  const std::vector<PlacesToExamine> places = places_to_examine(catalogue, hottest ? *hottest : ranking, times);
  progress("looking for findings", 0, places.size());
  std::vector<PlacedFinding> all;
  RETURN_IF_ERROR(parallel_in_order(
      places.size(), [&](std::size_t i) { return findings_in_build(catalogue, times, places[i]); },
      [&](std::size_t /*index*/, Result<std::vector<PlacedFinding>> found) {
        return found.map([&](std::vector<PlacedFinding>& more) { std::ranges::move(more, std::back_inserter(all)); });
      }));
  remove_needless_last_resorts(all);
  for (HotFunction& row : ranking.functions) {
    for (const PlacedFinding& each : all) {
      if (each.function.address == row.address && each.function.module == row.binary)
        row.findings.push_back(each.finding);
    }
  }
  // To say that there are none, all kinds must have been looked for.
  if (!all.empty() || (!places.empty() && !CallTimes::is_too_large(catalogue)))
    ranking.findings = one_for_each_line(std::move(all));
  return {};
}

}  // namespace cfgprof
