#include "query/diff/sampled_side.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/code/build_names.h"
#include "query/catalogue/build_code.h"

namespace cfgprof {
namespace {

/// The resolution of the kernel's own accounting, which assigns each of its ticks to user or kernel time.
constexpr double kAccountingStepSeconds = 0.01;
/// Beyond this, the functions of the side that names more would all seem to have grown.
constexpr double kMaxDifferenceOfNamedShares = 0.1;

/// The samples and the time at one address.
struct TimeRow {
  FileOffset at{};
  std::uint64_t count = 0;
  double seconds = 0;
};
using TimeRows = std::vector<TimeRow>;

/// Whether the row can include time that was counted but not sampled.
bool may_be_counted(const TimeRow& row, const Module& module) {
  return is_time_only(module) && row.at == FileOffset{0};
}

double seconds_or_events(const Catalogue& catalogue, double amount) {
  return catalogue.measure().is_time() ? amount / 1e9 : amount;
}

Result<TimeRows> time_rows_of(const Catalogue& catalogue, const StoredBuild& build) {
  ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::SamplesOnly));
  TimeRows rows;
  for_each_sample_row(evidence, [&](const Source& source, const TickRow& tick) {
    const double seconds = seconds_or_events(catalogue, catalogue.amount_of(source, tick.tally.weight));
    if (seconds > 0) rows.push_back({tick.at.offset, tick.tally.count, seconds});
  });
  return rows;
}

/// Finds how much time a sample stands for. Rows that may be counted are used only if there are no others.
SampleSizes sizes_in(std::span<const SampledBuild> builds, std::span<const TimeRows> rows) {
  std::vector<double> of_code;
  std::vector<double> of_totals;
  for (std::size_t i = 0; i < builds.size(); ++i) {
    for (const TimeRow& row : rows[i]) {
      std::vector<double>& means = may_be_counted(row, builds[i].module) ? of_totals : of_code;
      if (row.count > 0) means.push_back(row.seconds / static_cast<double>(row.count));
    }
  }
  return SampleSizes(std::move(of_code.empty() ? of_totals : of_code));
}

double variance_of_row(const TimeRow& row, const Module& module, const SampledSide& side) {
  const bool holds_counted_time =
      row.count == 0 ||
      (may_be_counted(row, module) && row.seconds > static_cast<double>(row.count) * side.sizes.heaviest());
  return holds_counted_time ? row.seconds * side.counted_time_step : side.sizes.variance_of(row.seconds, row.count);
}

SampledTime per_request(const SampledSide& side, double seconds, double variance, double heaviest) {
  const double requests = side.summary.requests.value_or(1);
  return {seconds / requests, (variance > 0 ? variance / seconds : heaviest) / requests, heaviest / requests};
}

/// The most time that a sample of this side can stand for. A side may have no samples, but only counted time.
double max_sample_size(const SampledSide& side) {
  return side.sizes.heaviest() > 0 ? side.sizes.heaviest() : side.counted_time_step;
}

void add_time(SideFunction& sum, const SideFunction& more) {
  sum.place.samples += more.place.samples;
  sum.seconds += more.seconds;
  sum.variance += more.variance;
}

/// Sums each function into the first of its name. A JIT compiles other bytes in each run, so only names can match.
std::vector<SideFunction> summed_by_name(std::span<const SideFunction> functions) {
  std::vector<SideFunction> sums;
  std::map<std::string_view, std::size_t> indices;
  for (const SideFunction& function : functions) {
    const auto [entry, is_new] = indices.try_emplace(function.name, sums.size());
    if (is_new) {
      sums.push_back(function);
    } else {
      add_time(sums[entry->second], function);
    }
  }
  std::ranges::stable_sort(sums, std::greater(), &SideFunction::seconds);
  return sums;
}

SampledBuild* kernel_of(SampledSide& side) {
  const auto found =
      std::ranges::find(side.builds, ModuleKind::Kernel, [](const SampledBuild& each) { return each.module.kind; });
  return found == side.builds.end() || found->functions.empty() ? nullptr : &*found;
}

double named_share_of(const SampledBuild& build) {
  double named = 0;
  double all = 0;
  for (const SideFunction& function : build.functions) {
    all += function.seconds;
    if (function.id) named += function.seconds;
  }
  return named / all;
}

bool is_jit_build(const SampledBuild& build) {
  return build.module.kind == ModuleKind::Jit || build.module.kind == ModuleKind::Anonymous;
}

/// The time of all of a side's JIT code.
struct JitTime {
  SideFunction sum;
  double named_seconds = 0;
  std::optional<Module> anonymous;  // that holds the rest

  explicit JitTime(const SampledSide& side) {
    for (const SampledBuild& build : side.builds) {
      if (!is_jit_build(build)) continue;
      if (build.module.kind == ModuleKind::Anonymous) anonymous = build.module;
      for (const SideFunction& function : build.functions) {
        add_time(sum, function);
        if (build.module.kind == ModuleKind::Jit) named_seconds += function.seconds;
      }
    }
  }

  [[nodiscard]] double named_share() const { return named_seconds / sum.seconds; }
};

void replace_jit_builds(SampledSide& side, SideFunction sum, const Module& anonymous) {
  sum.name = placeholder_name(anonymous);
  sum.place.binary = anonymous;
  std::erase_if(side.builds, is_jit_build);
  side.builds.push_back({.module = anonymous, .functions = {std::move(sum)}});
  side.has_summed_jit = true;
}

std::vector<SideFunction> side_functions(const SampledBuild& build, const TimeRows& rows, const SampledSide& side) {
  const Program* const program = build.profile ? &build.profile->program() : nullptr;
  std::map<std::optional<FunctionId>, SideFunction> by_id;
  for (const TimeRow& row : rows) {
    const auto address = program ? to_elf_address(program->image().segments(), row.at) : std::nullopt;
    SideFunction& function = by_id[address ? program->function_at(*address) : std::nullopt];
    function.place.samples += row.count;
    function.seconds += row.seconds;
    function.variance += variance_of_row(row, build.module, side);
  }
  std::vector<SideFunction> functions;
  for (auto& [id, function] : by_id) {
    function.id = id;
    function.name = id ? program->name_of(*id) : std::string(placeholder_name(build.module));
    function.place.binary = build.module;
    if (id) function.place.address = program->address_of(*id);
    function.place.has_graph = id && program->has_graph(*id);
    functions.push_back(std::move(function));
  }
  std::ranges::stable_sort(functions, std::greater(), &SideFunction::seconds);
  if (build.module.kind == ModuleKind::Jit) return summed_by_name(functions);
  return functions;
}

SourceKind main_source_of(const Catalogue& catalogue) {
  std::map<SourceKind, double> amounts{{SourceKind::Timer, 0}};
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    if (is_time_only(build.summary.module)) continue;
    for (const Exposure& each : build.exposures)
      amounts[each.source.kind] += catalogue.amount_of(each.source, each.weight);
  }
  return std::ranges::max_element(amounts, {}, [](const auto& each) { return each.second; })->first;
}

}  // namespace

double SideFunction::design_effect() const {
  return std::max(variance * static_cast<double>(place.samples) / (seconds * seconds), 1.0);
}

SampledTime SampledSide::total_time() const { return per_request(*this, seconds, variance, max_sample_size(*this)); }

SampledTime SampledSide::time_of(const SideFunction* function, bool is_counted) const {
  if (function != nullptr) {
    return per_request(*this, function->seconds, function->variance, max_sample_size(*this));
  }
  return per_request(*this, 0, 0, is_counted ? counted_time_step : max_sample_size(*this));
}

std::vector<SampledTime> SampledSide::block_times(const SampledBuild& build, const SideFunction& function,
                                                  const Cfg& cfg) const {
  const ModuleEvidence& evidence = build.profile->evidence();
  double nanoseconds = 0;
  for (const Block& block : cfg.blocks) {
    for (const Tick& tick : evidence.ticks_in(block.range)) nanoseconds += tick.nanoseconds;
  }
  std::vector<SampledTime> times;
  for (const Block& block : cfg.blocks) {
    SideFunction part;
    for (const Tick& tick : evidence.ticks_in(block.range)) {
      const double share = function.seconds * tick.nanoseconds / nanoseconds;
      part.seconds += share;
      part.variance += sizes.variance_of(share, tick.count);
    }
    times.push_back(time_of(&part));
  }
  return times;
}

KernelTime kernel_time_of(const Catalogue& catalogue) {
  if (catalogue.measure().user_only_share > 0) return KernelTime::NotRecorded;
  const auto is_kernel = [](const StoredBuild& build) { return build.summary.module.kind == ModuleKind::Kernel; };
  const bool is_selected = catalogue.selects_kernel_time() || std::ranges::any_of(catalogue.builds(), is_kernel);
  return is_selected ? KernelTime::Included : KernelTime::NotSelected;
}

Result<SampledSide> load_side(const Catalogue& catalogue, bool user_only, const Progress& progress) {
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  const bool is_time = catalogue.measure().is_time();
  SampledSide side{.summary = {.sources = sources_of(builds), .kernel_time = kernel_time_of(catalogue)},
                   .main_source = main_source_of(catalogue)};
  side.summary.in_kernel = seconds_or_events(catalogue, catalogue.measure().kernel_share * catalogue.total_amount());
  UnreadableBuilds unreadable;
  std::vector<TimeRows> rows;  // for each of the side's builds
  for (const StoredBuild& stored : builds) {
    progress("reading builds", &stored - builds.data(), builds.size());
    if (!stored.has_time() || (user_only && is_time_only(stored.summary.module))) continue;
    side.summary.window = covering(side.summary.window, *stored.summary.seen);
    for (const Exposure& exposure : stored.exposures) {
      if (is_time && exposure.source.unit != PeriodUnit::Time) side.summary.time_is_estimated = true;
    }
    SampledBuild& build = side.builds.emplace_back(SampledBuild{.module = stored.summary.module});
    if (Result<Program> program = open_named_program(catalogue, stored)) {
      ASSIGN_OR_RETURN(build.profile, BuildProfile::load(catalogue, stored, std::move(*program)));
    } else {
      unreadable.add(stored, program.error());
    }
    ASSIGN_OR_RETURN(rows.emplace_back(), time_rows_of(catalogue, stored));
  }
  side.sizes = sizes_in(side.builds, rows);
  side.counted_time_step = std::max(side.sizes.heaviest(), is_time ? kAccountingStepSeconds : 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    side.builds[i].functions = side_functions(side.builds[i], rows[i], side);
    for (const SideFunction& function : side.builds[i].functions) {
      side.summary.samples += function.place.samples;
      side.seconds += function.seconds;
      side.variance += function.variance;
    }
  }
  if (!(side.seconds > 0)) {
    return fail("the selection of {} holds no {}", catalogue.query().database,
                user_only ? "sample of user mode, which is all that both sides have" : "CPU time");
  }
  unreadable.warn();
  return side;
}

bool sum_kernels_unless_comparable(SampledSide& before, SampledSide& after) {
  SampledBuild* const first = kernel_of(before);
  SampledBuild* const second = kernel_of(after);
  if (first == nullptr || second == nullptr) return false;
  if (std::abs(named_share_of(*first) - named_share_of(*second)) <= kMaxDifferenceOfNamedShares) return false;
  for (SampledBuild* kernel : {first, second}) {
    SideFunction sum{.name = std::string(placeholder_name(kernel->module)), .place = {.binary = kernel->module}};
    for (const SideFunction& function : kernel->functions) add_time(sum, function);
    kernel->functions = {std::move(sum)};
  }
  return true;
}

bool sum_jits_unless_comparable(SampledSide& before, SampledSide& after) {
  const JitTime first(before);
  const JitTime second(after);
  const std::optional<Module>& anonymous = first.anonymous ? first.anonymous : second.anonymous;
  if (!anonymous || !(first.sum.seconds > 0) || !(second.sum.seconds > 0)) return false;
  if (std::abs(first.named_share() - second.named_share()) <= kMaxDifferenceOfNamedShares) return false;
  replace_jit_builds(before, first.sum, *anonymous);
  replace_jit_builds(after, second.sum, *anonymous);
  return true;
}

}  // namespace cfgprof
