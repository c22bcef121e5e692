#include "output/json/details_json.h"
#include "output/json/documents.h"

namespace cfgprof {

std::string call_graph_json(const CallGraph& graph) {
  return versioned_json([&](JsonWriter& json) {
    json.field("sources", graph.sources);
    json.field("counts", graph.counts);
    json.field("window", graph.window);
    if (!graph.sources.empty()) write_measure(json, graph.measure);
    json.key("functions").objects(graph.nodes, [&](const CallNode& node) {
      write_function_name(json, node.function);
      json.field("samples", node.samples);
      json.field("share", node.share);
      if (graph.has_stacks) json.field("inclusive_share", node.inclusive_share);
      json.field("calls", node.calls.value);
      json.field_if_present("calls_interval", node.calls.interval);
    });
    json.key("calls").objects(graph.arcs, [&](const CallArc& arc) {
      json.field("caller", arc.caller);
      json.field("callee", arc.callee);
      json.field("indirect", arc.is_indirect);
      json.field("count", arc.count);
      json.field_if_present("count_interval", arc.count_interval);
      json.field("share", arc.share);
      json.field_if_present("share_interval", arc.share_interval);
      json.field("observed", arc.observed);
      if (!graph.has_stacks) return;
      json.field("inclusive_share", arc.inclusive_share);
      json.field("counted", arc.is_counted);
    });
    write_skipped(json, graph.skipped);
  });
}

}  // namespace cfgprof
