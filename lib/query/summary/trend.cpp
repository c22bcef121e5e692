#include "query/summary/trend.h"

#include <algorithm>
#include <array>
#include <map>

#include "query/catalogue/build_code.h"
#include "query/catalogue/function_time.h"

namespace cfgprof {
namespace {

using std::chrono::seconds;

seconds round_step(const TimeRange& window) {
  constexpr int kMaxSteps = 90;
  constexpr std::array kSteps{1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600};
  const Nanoseconds min_step = (window.end - window.start) / kMaxSteps;
  const auto* const step = std::ranges::find_if(kSteps, [&](int each) { return seconds(each) >= min_step; });
  return step == kSteps.end() ? std::chrono::ceil<std::chrono::days>(min_step) : seconds(*step);
}

std::vector<Timestamp> bounds_of(const TimeRange& window, seconds step) {
  std::vector<Timestamp> bounds{window.start};
  for (Timestamp next = window.start - (window.start.time_since_epoch() % step) + step; next < window.end;
       next += step) {
    bounds.push_back(next);
  }
  bounds.push_back(window.end);
  return bounds;
}

/// A ranking lists them as one function.
std::vector<FunctionId> compilations_named(const Program& jit, const std::string& name) {
  std::vector<FunctionId> found = jit.functions();
  std::erase_if(found, [&](FunctionId function) { return jit.name_of(function) != name; });
  return found;
}

/// The code of each function, by its index in `functions`.
Result<std::map<std::size_t, CodePart>> parts_of(const Catalogue& catalogue, std::span<const HotFunction> functions) {
  std::map<std::size_t, CodePart> parts;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const Module& module = functions[i].binary;
    if (is_time_only(module) && !functions[i].address) parts[i] = {module.identity, {{FileOffset{0}, FileOffset{1}}}};
  }
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    const auto is_in_build = [&](const HotFunction& each) {
      return each.address && each.binary == build.summary.module;
    };
    if (std::ranges::none_of(functions, is_in_build)) continue;
    ASSIGN_OR_RETURN(const Program program, open_program(catalogue, build));
    for (std::size_t i = 0; i < functions.size(); ++i) {
      if (!is_in_build(functions[i])) continue;
      if (const std::optional<FunctionId> id = program.function_at(functions[i].address.value_or(ElfAddress{}))) {
        parts[i] = code_of(build, program,
                           build.summary.module.kind == ModuleKind::Jit ? compilations_named(program, functions[i].name)
                                                                        : std::vector{*id});
      }
    }
  }
  return parts;
}

/// The share of a stored window that falls in one step. A window of no length belongs to exactly one step.
double overlap(const TimeRange& window, Timestamp start, Timestamp end, bool is_last) {
  if (window.end <= window.start)
    return start <= window.start && (window.start < end || (is_last && window.start == end)) ? 1 : 0;
  const Nanoseconds shared = std::min(window.end, end) - std::max(window.start, start);
  return std::max(std::chrono::duration<double>(shared) / (window.end - window.start), 0.0);
}

}  // namespace

Result<Trend> trend_of(const Catalogue& catalogue, const Ranking& ranking, std::size_t count) {
  if (!ranking.window) return Trend{};
  const auto functions = std::span(ranking.functions).first(std::min(count, ranking.functions.size()));
  const seconds step = round_step(*ranking.window);
  Trend trend{.bounds = bounds_of(*ranking.window, step)};
  const std::size_t steps = trend.bounds.size() - 1;
  trend.total.resize(steps);
  trend.chosen.resize(steps);
  trend.functions.resize(functions.size());

  ASSIGN_OR_RETURN(auto by_index, parts_of(catalogue, functions));
  std::vector<CodePart> parts;
  std::vector<std::size_t> indices;
  for (auto& [index, part] : by_index) {
    parts.push_back(std::move(part));
    indices.push_back(index);
    trend.functions[index].resize(steps);
  }
  const auto spread = [&](const HistoryRow& row, double weight, std::vector<double>& sums) {
    const double amount = catalogue.amount_of(row.source, weight) / (catalogue.measure().is_time() ? 1e9 : 1);
    for (std::size_t i = 0; i < steps; ++i) {
      sums[i] += amount * overlap(row.window, trend.bounds[i], trend.bounds[i + 1], i + 1 == steps);
    }
  };
  const Selection& selection = catalogue.query().selection;
  ASSIGN_OR_RETURN(std::vector<HistoryRow> rows,
                   catalogue.database()->history(selection, catalogue.chosen_builds(), step, parts));
  for (const HistoryRow& row : rows) {
    spread(row, row.weight, trend.chosen);
    for (std::size_t part = 0; part < parts.size(); ++part)
      spread(row, row.part_weights[part], trend.functions[indices[part]]);
  }
  if (catalogue.query().binary) {
    ASSIGN_OR_RETURN(rows, catalogue.database()->history(selection, std::nullopt, step, {}));
  }
  for (const HistoryRow& row : rows) spread(row, row.weight, trend.total);
  return trend;
}

}  // namespace cfgprof
