#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.h"
#include "model/profile/doubt.h"
#include "output/shared/call_selection.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"
#include "output/text/listings.h"
#include "output/text/text_table.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxArcLines = 6;

/// Writes a call graph as text: each function, followed by its callers and its callees.
class CallListing {
 public:
  CallListing(const CallGraph& graph, const ViewOptions& options)
      : graph_(graph), options_(options), paint_(options.colour), heat_(graph, options.heat) {}

  std::string write() && {
    CallSelection selection = CallSelection::of(graph_, options_.max_blocks);
    // The summary should count no arcs as left out, since each function's own lines say how many they omit.
    selection.arcs.resize(graph_.arcs.size());
    if (graph_.focus) selection.shows.assign(graph_.nodes.size(), true);
    text_ = paint_.bold(call_graph_title(graph_)) + '\n';
    for (const std::string& line : call_graph_summary(graph_, selection)) text_ += line + '\n';

    std::vector<Arcs> into(graph_.nodes.size());
    std::vector<Arcs> out_of(graph_.nodes.size());
    for (const CallArc& arc : graph_.arcs) {
      out_of[arc.caller].push_back(&arc);
      if (arc.callee) into[*arc.callee].push_back(&arc);
    }
    std::vector<std::uint32_t> order(graph_.nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::uint32_t node) { return graph_.nodes[node].inclusive_share; });
    for (const std::uint32_t node : order) {
      if (graph_.focus ? graph_.focus != node : !selection.shows[node]) continue;
      add_node(graph_.nodes[node]);
      add_arcs(into[node], true);
      add_arcs(out_of[node], false);
    }
    write_rows();
    return std::move(text_);
  }

 private:
  using Arcs = std::vector<const CallArc*>;

  /// A line of the listing. They are gathered first, since the widest count decides where the names begin.
  struct Row {
    const CallNode* node = nullptr;  // null on the line of a caller or callee
    double inclusive_share = 0;
    std::string count;
    std::string_view arrow;
    std::string name;
    std::string note;
    bool is_dim = false;
  };

  [[nodiscard]] std::string total_cell(std::string_view text) const {
    return graph_.has_stacks ? fmt::format("{:>6} ", text) : "";
  }

  void write_rows() {
    constexpr std::size_t kColumnsBesideCount = 17;
    constexpr std::size_t kMinNameColumns = 20;
    std::size_t count_columns = kPlainCountColumns + 1;
    for (const Row& row : rows_)
      count_columns = std::max(count_columns, width_of(row.count) + (row.node != nullptr ? 1 : 0));
    const char* const sampled = graph_.measure.is_time() ? "Time" : "Events";
    text_ +=
        '\n' + paint_.bold(fmt::format("{}{:>6} Heat{:>{}}", total_cell("Total"),
                                       graph_.counts == CountKind::Static ? "Work" : sampled, "Calls", count_columns));
    for (const Row& row : rows_) {
      const std::string total = total_cell(row.inclusive_share > 0 ? percent(row.inclusive_share) : "");
      const std::size_t used = total.size() + kColumnsBesideCount + count_columns + width_of(row.note);
      const std::string name =
          options_.columns == 0
              ? row.name
              : shortened(row.name, std::max<std::size_t>(options_.columns, used + kMinNameColumns) - used);
      if (row.node != nullptr) {
        text_ += fmt::format("\n{}{:>6} {}{:>{}}  {}\n", total, percent(row.node->share),
                             paint_.heat_cell(heat_.step(*row.node)), row.count, count_columns, paint_.bold(name));
      } else {
        text_ += fmt::format("{}{:11}{:>{}}    {} {}{}\n", total, "", row.count, count_columns, row.arrow,
                             row.is_dim ? paint_.dim(name) : name, row.note);
      }
    }
  }

  void add_node(const CallNode& node) {
    rows_.push_back({.node = &node,
                     .inclusive_share = node.inclusive_share,
                     .count = node.calls.high() == Frequency() ? "" : calls_text(graph_, node.calls),
                     .name = callee_text(node.function, {}, graph_.names)});
  }

  void add_arcs(Arcs& arcs, bool inward) {
    std::ranges::stable_sort(arcs, std::greater(), [](const CallArc* arc) { return busyness_of(*arc); });
    const std::size_t shown = std::min(arcs.size(), graph_.focus ? options_.max_blocks : kMaxArcLines);
    const std::string_view arrow = inward ? "←" : "→";
    for (const CallArc* arc : std::span(arcs).first(shown)) {
      rows_.push_back({.inclusive_share = arc->inclusive_share,
                       .count = arc->is_counted ? calls_text(graph_, Count::of(*arc)) : "",
                       .arrow = arrow,
                       .name = other_end(*arc, inward),
                       .note = note_on(*arc)});
    }
    if (shown == arcs.size()) return;
    Count rest;
    double rest_share = 0;
    for (const CallArc* arc : std::span(arcs).subspan(shown)) {
      rest += Count::of(*arc);
      rest_share += arc->inclusive_share;
    }
    rows_.push_back({.inclusive_share = std::min(rest_share, 1.0),
                     .count = rest.high() == Frequency() ? "" : calls_text(graph_, rest),
                     .arrow = arrow,
                     .name = grouped(arcs.size() - shown) + " more",
                     .is_dim = true});
  }

  [[nodiscard]] std::string other_end(const CallArc& arc, bool inward) const {
    if (!arc.callee) return "unknown targets of indirect calls";
    const FunctionName& caller = graph_.nodes[arc.caller].function;
    const FunctionName& callee = graph_.nodes[*arc.callee].function;
    return inward ? callee_text(caller, callee.module, graph_.names) : callee_text(callee, caller.module, graph_.names);
  }

  static std::string note_on(const CallArc& arc) {
    if (!arc.is_counted) return arc.is_indirect ? "  (indirect)" : "";
    const std::array<std::string, 2> notes{
        arc.is_indirect && arc.callee ? "indirect " + probability_text(arc.share, arc.share_interval) : "",
        arc.observed > 0 ? "seen " + rounded(arc.observed) + "×" : ""};
    const std::string note = joined(notes, ", ");
    return note.empty() ? "" : "  (" + note + ')';
  }

  const CallGraph& graph_;
  const ViewOptions& options_;
  Painter paint_;
  CallHeat heat_;
  std::vector<Row> rows_;
  std::string text_;
};

}  // namespace

std::string call_graph_text(const CallGraph& graph, const ViewOptions& options) {
  return CallListing(graph, options).write();
}

}  // namespace cfgprof
