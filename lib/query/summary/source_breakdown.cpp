#include "query/summary/source_breakdown.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/log.h"
#include "base/number_text.h"
#include "base/text.h"
#include "query/stacks/inclusive_cost.h"
#include "query/stacks/time_profile.h"

namespace cfgprof {
namespace {

/// From this share of the time, a binary that lacks debug information gets a warning.
constexpr double kMinShareWithoutSource = 0.05;

/// Sums a profile by source line, or by source function.
class SourceSums {
 public:
  SourceSums(const TimeProfile& profile, Grouping grouping) : profile_(profile), grouping_(grouping) {}

  void add_ticks(std::uint32_t module) {
    const std::vector<SampledFunction>& functions = profile_.modules[module].functions;
    for (std::uint32_t function = 0; function < functions.size(); ++function) {
      for (std::uint32_t address = 0; address < functions[function].addresses.size(); ++address) {
        const SampledAddress& sampled = functions[function].addresses[address];
        if (sampled.samples == 0 && sampled.cost == 0) continue;
        const Link innermost = links_at({module, function, address}).front();
        innermost.sum->row.samples = saturating_add(innermost.sum->row.samples, sampled.samples);
        innermost.sum->own += sampled.cost;
        innermost.copy->cost += sampled.cost;
      }
    }
  }

  /// Call this in the order of the frames.
  void add_frame(const Subtree& frame) {
    for (const Link link : links_at(profile_.places[frame.first])) link.copy->cost += link.sum->inclusive.add(frame);
  }

  std::vector<BreakdownRow> rows(double total) && {
    std::vector<BreakdownRow> rows;
    rows.reserve(sums_.size());
    for (auto& [key, sum] : sums_) {
      BreakdownRow& row = rows.emplace_back(std::move(sum.row));
      row.share = std::min(share_of(sum.own, total), 1.0);
      if (profile_.has_stacks) row.inclusive_share = inclusive_share_of(sum.inclusive.cost(), total, row.share);
      describe_copies(sum, row);
    }
    return rows;
  }

 private:
  /// The code of a line or source function within one compiled function.
  struct Copy {
    const SampledFunction* compiled = nullptr;
    const SourceFunction* inlined = nullptr;  // null for the compiled function's own code
    double cost = 0;                          // only orders the copies
  };
  struct Sum {
    BreakdownRow row;
    double own = 0;
    InclusiveCost inclusive;
    std::map<std::pair<std::uint32_t, bool>, Copy> copies;  // by compiled function, and whether it is inlined there
  };
  struct Link {
    Sum* sum;
    Copy* copy;
  };
  /// A module, file, line and source function, or else a compiled function of that module.
  using Key =
      std::tuple<std::uint32_t, std::string_view, std::uint32_t, std::string_view, std::optional<std::uint32_t>>;

  [[nodiscard]] Key key_of(SampledPlace place, const SourcePosition* at) const {
    if (at != nullptr) {
      const SourceMap& source = profile_.function_at(place).source;
      const SourceFunction& declared = source.functions[at->function];
      if (grouping_ == Grouping::Line && at->line != 0) return {place.module, source.files[at->file], at->line, {}, {}};
      if (!declared.name.empty()) {
        const std::uint32_t line = grouping_ == Grouping::Line ? 0 : declared.line;
        return {place.module, source.files[declared.file], line, declared.linkage_name, {}};
      }
    }
    return {place.module, {}, 0, {}, place.function};
  }

  /// The rows that a place is in, innermost first. There is at least one.
  const std::vector<Link>& links_at(SampledPlace place) {
    std::vector<Link>& links = links_[place];
    if (!links.empty()) return links;
    const SampledFunction& compiled = profile_.function_at(place);
    const SourceMap& source = compiled.source;
    for (const SourcePosition* at = source.innermost(place.address);; at = source.caller_of(*at)) {
      const Key key = key_of(place, at);
      const auto [entry, is_new] = sums_.try_emplace(key);
      Sum& sum = entry->second;
      if (is_new) {
        sum.row = {.binary = profile_.modules[place.module].module,
                   .file = std::string(std::get<1>(key)),
                   .line = std::get<2>(key)};
      }
      const bool is_outermost = at == nullptr || !at->inlined_at;
      const bool is_inlined = !is_outermost && !source.functions[at->function].name.empty();
      const Copy copy{&compiled, is_inlined ? &source.functions[at->function] : nullptr};
      links.push_back({&sum, &sum.copies.try_emplace({place.function, is_inlined}, copy).first->second});
      if (is_outermost) return links;
    }
  }

  static void describe_copies(const Sum& sum, BreakdownRow& row) {
    std::vector<Copy> copies;
    copies.reserve(sum.copies.size());
    for (const auto& [key, copy] : sum.copies) copies.push_back(copy);
    std::ranges::stable_sort(copies, std::greater(), &Copy::cost);
    const Copy& hottest = copies.front();
    row.name = hottest.inlined != nullptr ? hottest.inlined->name : hottest.compiled->name;
    row.address = hottest.compiled->start;
    for (const Copy& copy : copies) {
      if (copy.inlined != nullptr) row.inlined_into.push_back(copy.compiled->name);
    }
  }

  const TimeProfile& profile_;
  Grouping grouping_;
  std::map<Key, Sum> sums_;
  std::map<SampledPlace, std::vector<Link>> links_;
};

/// Warns of a hot binary whose debug information is of little of its hot code, as when only one library in it has any.
void warn_of_sparse_source(const SampledModule& module, double total, std::string_view missing) {
  constexpr double kMinCoveredPart = 0.2;
  double cost = 0;
  double covered = 0;
  for (const SampledFunction& function : module.functions) {
    for (std::size_t i = 0; i < function.addresses.size(); ++i) {
      cost += function.addresses[i].cost;
      if (function.source.innermost(i) != nullptr) covered += function.addresses[i].cost;
    }
  }
  if (share_of(cost, total) < kMinShareWithoutSource || covered >= kMinCoveredPart * cost) return;
  log_warning(
      "{} has {} of the samples, but its debug information covers only {} of those, so most of its {} are missing: "
      "compile all of it with -g",
      printable(module.module.name()), percent(share_of(cost, total)), percent(share_of(covered, cost)), missing);
}

/// Fails if no chosen binary has debug information, and warns of the hot ones that have little or none.
Result<> check_debug_information(const Catalogue& catalogue, const TimeProfile& profile, Grouping grouping) {
  const std::string_view missing = grouping == Grouping::Line ? "lines" : "inlined functions";
  bool has_any = false;
  std::vector<std::pair<const SampledModule*, double>> lacking;
  for (const SampledModule& module : profile.modules) {
    if (!is_chosen(catalogue, module.module)) continue;
    double cost = 0;
    bool has_source = false;
    for (const SampledFunction& function : module.functions) {
      has_source = has_source || !function.source.empty();
      for (const SampledAddress& each : function.addresses) cost += each.cost;
    }
    has_any = has_any || has_source;
    if (module.module.kind != ModuleKind::File) continue;
    if (has_source) {
      warn_of_sparse_source(module, catalogue.total_amount(), missing);
    } else {
      lacking.emplace_back(&module, share_of(cost, catalogue.total_amount()));
    }
  }
  const auto why = [](const SampledModule& module) {
    return module.why_no_source.empty() ? "compile it with -g, or give its debug file's folder with --debug-dir"
                                        : module.why_no_source;
  };
  if (!has_any) {
    return fail("{} need debug information, and none of the sampled code has any{}", missing,
                lacking.empty() ? "" : ": " + why(*lacking.front().first));
  }
  for (const auto& [module, share] : lacking) {
    if (share < kMinShareWithoutSource) continue;
    log_warning("{} has {} of the samples, but no debug information, so its {} are missing: {}",
                printable(module->module.name()), percent(share), missing, why(*module));
  }
  return {};
}

}  // namespace

Result<std::vector<BreakdownRow>> rows_by_source(const Catalogue& catalogue, Grouping grouping, Inclusion inclusion,
                                                 const Progress& progress) {
  ASSIGN_OR_RETURN(SelectedStacks stacks, select_stacks_for(catalogue, inclusion));
  ASSIGN_OR_RETURN(const TimeProfile profile,
                   time_profile_of(catalogue, std::move(stacks), progress, {.other_binaries = false}));
  RETURN_IF_ERROR(check_debug_information(catalogue, profile, grouping));

  SourceSums sums(profile, grouping);
  std::vector<bool> is_chosen_module;
  for (std::uint32_t module = 0; module < profile.modules.size(); ++module) {
    is_chosen_module.push_back(is_chosen(catalogue, profile.modules[module].module));
    sums.add_ticks(module);
  }
  for (const Subtree& each : subtrees_of(profile.stacks)) {
    const StackFrame& frame = profile.stacks.frames[each.first];
    if (frame.kind == FrameKind::Code && is_chosen_module[index_of(frame.at.module)]) sums.add_frame(each);
  }
  return std::move(sums).rows(catalogue.total_amount());
}

}  // namespace cfgprof
