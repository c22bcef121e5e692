#include "output/json/call_graph_json.h"

#include "output/json/details_json.h"

namespace cfgprof {

std::string call_graph_json(const CallGraph& graph) {
  JsonWriter json;
  json.object([&] {
    json.field("format", std::uint64_t{1});
    json.key("sources").list(graph.sources, [&](SourceKind source) { json.value(name_of(source)); });
    json.field("counts", name_of(graph.counts));
    json.field("window", graph.window);
    if (!graph.sources.empty()) write_measure(json, graph.measure);
    json.key("functions").objects(graph.nodes, [&](const CallNode& node) {
      write_function_name(json, node.function);
      json.field("samples", node.samples);
      json.field("share", node.share);
      json.field("calls", node.calls.value());
    });
    json.key("calls").objects(graph.arcs, [&](const CallArc& arc) {
      json.field("caller", std::uint64_t{arc.caller});
      json.field("callee", std::optional<std::uint64_t>(arc.callee));
      json.field("indirect", arc.is_indirect);
      json.field("count", arc.count.value());
      json.field("share", arc.share);
      json.field("observed", arc.observed);
    });
    json.key("skipped").objects(graph.skipped, [&](const SkippedFunction& function) {
      json.field("name", function.name);
      json.field("reason", function.why);
    });
  });
  return json.document();
}

}  // namespace cfgprof
