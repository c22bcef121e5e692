#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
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
    const char* const sampled = graph_.measure.is_time() ? "Time" : "Events";
    text_ += '\n' + paint_.bold(fmt::format("{:>6} Heat Calls", graph_.counts == CountKind::Static ? "Work" : sampled));

    std::vector<Arcs> into(graph_.nodes.size());
    std::vector<Arcs> out_of(graph_.nodes.size());
    for (const CallArc& arc : graph_.arcs) {
      out_of[arc.caller].push_back(&arc);
      if (arc.callee) into[*arc.callee].push_back(&arc);
    }
    for (std::uint32_t node = 0; node < graph_.nodes.size(); ++node) {
      if (graph_.focus ? graph_.focus != node : !selection.shows[node]) continue;
      write_node(graph_.nodes[node]);
      write_arcs(into[node], true);
      write_arcs(out_of[node], false);
    }
    return std::move(text_);
  }

 private:
  using Arcs = std::vector<const CallArc*>;

  /// Joins the two, and shortens only the name if they do not fit the terminal.
  [[nodiscard]] std::string fitted(const std::string& name, const std::string& rest) const {
    constexpr std::size_t kMarginColumns = 23;
    constexpr std::size_t kMinColumns = 20;
    if (options_.columns == 0) return name + rest;
    const std::size_t used = kMarginColumns + width_of(rest);
    return shortened(name, std::max<std::size_t>(options_.columns, used + kMinColumns) - used) + rest;
  }

  [[nodiscard]] std::string count_text(Frequency count) const {
    return fmt::format("{}{}", guess_mark(graph_), rounded(count.value()));
  }

  void write_node(const CallNode& node) {
    text_ += fmt::format("\n{:>6} {}{:>6}  {}\n", percent(node.share), paint_.heat_cell(heat_.step(node)),
                         node.calls == Frequency() ? "" : count_text(node.calls),
                         paint_.bold(fitted(callee_text(node.function, {}, graph_.names), "")));
  }

  void write_arcs(Arcs& arcs, bool inward) {
    std::ranges::stable_sort(arcs, std::greater(), &CallArc::count);
    const std::size_t shown = std::min(arcs.size(), graph_.focus ? options_.max_blocks : kMaxArcLines);
    const auto write_line = [&](Frequency count, const std::string& text) {
      text_ += fmt::format("{:>17}    {} {}\n", count_text(count), inward ? "←" : "→", text);
    };
    for (const CallArc* arc : std::span(arcs).first(shown)) write_line(arc->count, arc_text(*arc, inward));
    Frequency rest;
    for (const CallArc* arc : std::span(arcs).subspan(shown)) rest += arc->count;
    if (shown < arcs.size()) write_line(rest, paint_.dim(grouped(arcs.size() - shown) + " more"));
  }

  [[nodiscard]] std::string arc_text(const CallArc& arc, bool inward) const {
    if (!arc.callee) return "unknown targets of indirect calls";
    const FunctionName& caller = graph_.nodes[arc.caller].function;
    const FunctionName& callee = graph_.nodes[*arc.callee].function;
    const std::array<std::string, 2> notes{arc.is_indirect ? "indirect " + percent(arc.share) : "",
                                           arc.observed > 0 ? "seen " + rounded(arc.observed) + "×" : ""};
    const std::string note = joined(notes, ", ");
    return fitted(
        inward ? callee_text(caller, callee.module, graph_.names) : callee_text(callee, caller.module, graph_.names),
        note.empty() ? "" : "  (" + note + ')');
  }

  const CallGraph& graph_;
  const ViewOptions& options_;
  Painter paint_;
  CallHeat heat_;
  std::string text_;
};

}  // namespace

std::string call_graph_text(const CallGraph& graph, const ViewOptions& options) {
  return CallListing(graph, options).write();
}

}  // namespace cfgprof
