#include "export/diff_json.h"

#include "export/json_writer.h"

namespace cfgprof {
namespace {

void write_side(JsonWriter& json, std::string_view key, const DiffSide& side) {
  json.key(key).object([&] {
    json.field("name", side.name);
    json.field("samples", side.samples);
    json.field("window", side.window);
    json.field("requests", side.requests);
    json.field("estimated_time", side.time_is_estimated);
  });
}

void write_time(JsonWriter& json, const TimeChange& time) {
  json.field("before_seconds", time.before);
  json.field("after_seconds", time.after);
  json.field("excess_seconds", time.excess());
  json.field("noise_seconds", time.noise);
  json.field("significant", time.significant);
}

void write_place(JsonWriter& json, std::string_view key, const std::optional<FunctionPlace>& place) {
  json.key(key);
  if (!place) {
    json.null();
    return;
  }
  json.object([&] {
    json.field("binary", place->binary.path);
    json.field("build_id", place->binary.build_id);
    json.field("address", place->address);
    json.field("samples", place->samples);
  });
}

void write_graph(JsonWriter& json, const GraphChange& graph) {
  std::vector<std::size_t> changed;
  for (std::size_t i = 0; i < graph.blocks.size(); ++i) {
    if (graph.blocks[i] && graph.blocks[i]->time.significant) changed.push_back(i);
  }
  json.key("unmatched_blocks").object([&] {
    json.field("before", graph.unmatched_before);
    json.field("after", graph.unmatched_after);
  });
  json.key("changed_blocks").objects(changed, [&](std::size_t block) {
    json.field("start", graph.after.cfg.blocks[block].range.start);
    json.field("before_start", graph.blocks[block]->before_start);
    write_time(json, graph.blocks[block]->time);
  });
}

void write_function(JsonWriter& json, const FunctionChange& function) {
  json.field("function", function.name);
  write_place(json, "before", function.before);
  write_place(json, "after", function.after);
  json.field("matched", function.matched);
  write_time(json, function.time);
  if (function.graph) write_graph(json, *function.graph);
}

void write_branch(JsonWriter& json, const FunctionChange& function, std::size_t index) {
  const FunctionProfile& after = function.graph->after;
  const Edge& edge = after.cfg.edges[index];
  const EdgeChange& change = *function.graph->edges[index];
  json.field("function", function.name);
  json.field("binary", function.place().binary.path);
  json.field("from", after.cfg.instructions_of(edge.from).back().address);
  json.field("to", edge.target);
  json.field("kind", name_of(edge.kind));
  json.field("before_from", change.before_from);
  json.field("before_probability", change.before_probability);
  json.field("after_probability", after.edges[index].probability);
}

}  // namespace

std::string diff_json(const Diff& diff) {
  JsonWriter json;
  json.object([&] {
    json.field("format", std::uint64_t{1});
    write_side(json, "before", diff.before);
    write_side(json, "after", diff.after);
    json.key("total").object([&] { write_time(json, diff.total); });
    json.field("baseline", diff.baseline);
    json.key("branches").objects(diff.branches, [&](const BranchChange& branch) {
      write_branch(json, diff.functions[branch.function], branch.edge);
    });
    json.key("functions").objects(diff.functions, [&](const FunctionChange& each) { write_function(json, each); });
    json.key("skipped").objects(diff.skipped, [&](const SkippedFunction& each) {
      json.field("name", each.name);
      json.field("reason", each.why);
    });
  });
  return json.document();
}

}  // namespace cfgprof
