#include "model/code/function_key.h"
#include "output/json/details_json.h"
#include "output/json/documents.h"
#include "output/shared/captions.h"

namespace cfgprof {
namespace {

std::string unit_of(const Measure& measure) { return measure.is_time() ? "seconds" : "events"; }

std::string_view kernel_time_name(KernelTime time) {
  if (time == KernelTime::Included) return "included";
  return time == KernelTime::NotRecorded ? "not-recorded" : "not-selected";
}

void write_side(JsonWriter& json, std::string_view key, const DiffSide& side, const Measure& measure) {
  json.key(key).object([&] {
    json.field("name", side.name);
    json.field("samples", side.samples);
    json.field("sources", side.sources);
    json.field("window", side.window);
    json.field("requests", side.requests);
    json.field("estimated_time", side.time_is_estimated);
    json.field("kernel", kernel_time_name(side.kernel_time));
    if (side.kernel_time != KernelTime::NotRecorded) json.field("kernel_" + unit_of(measure), side.in_kernel);
  });
}

void write_time(JsonWriter& json, const TimeChange& time, const Measure& measure) {
  const std::string unit = unit_of(measure);
  json.field("before_" + unit, time.before);
  json.field("after_" + unit, time.after);
  json.field("excess_" + unit, time.excess());
  json.field("noise_" + unit, time.noise);
  json.field("significant", time.significant);
}

void write_place(JsonWriter& json, std::string_view key, const std::optional<FunctionPlace>& maybe_place) {
  json.key(key).object_or_null(maybe_place, [&](const FunctionPlace& place) {
    json.field("binary", place.binary.path);
    json.field("build_id", place.binary.build_id);
    json.field("build_suffix", place.build_suffix);
    json.field("address", place.address);
    json.field("samples", place.samples);
    if (place.has_graph) json.field("key", function_key(place.binary, place.address.value_or(ElfAddress{})).text());
  });
}

void write_graph(JsonWriter& json, const GraphChange& graph, const Measure& measure) {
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
    write_time(json, graph.blocks[block]->time, measure);
  });
}

void write_function(JsonWriter& json, const FunctionChange& function, const Measure& measure) {
  json.field("function", function.name);
  write_place(json, "before", function.before);
  write_place(json, "after", function.after);
  json.field("matched", function.matched);
  write_time(json, function.time, measure);
  if (function.graph) write_graph(json, *function.graph, measure);
}

void write_branch(JsonWriter& json, const FunctionChange& function, std::size_t index) {
  const FunctionProfile& after = function.graph->after;
  const Edge& edge = after.cfg.edges[index];
  const EdgeChange& change = *function.graph->edges[index];
  json.field("function", function.name);
  json.field("binary", function.place().binary.path);
  json.field("build_id", function.place().binary.build_id);
  json.field("build_suffix", function.place().build_suffix);
  json.field("from", after.cfg.instructions_of(edge.from).back().address);
  json.field("to", edge.target);
  json.field("kind", edge.kind);
  json.field("key", function_key(function.place().binary, after.cfg.address).text());
  json.field("block", edge.from);
  if (const std::string place = jump_place_text(after, edge.from); !place.empty()) {
    json.field("source", place);
    json.field("leads_to", way_text(after, index));
  }
  json.field("before_from", change.before_from);
  json.field("before_probability", change.before_probability);
  json.field_if_present("before_interval", change.before_interval);
  json.field("after_probability", after.edges[index].probability);
  json.field_if_present("after_interval", after.edges[index].interval);
}

}  // namespace

std::string diff_json(const Diff& diff) {
  return versioned_json([&](JsonWriter& json) {
    write_side(json, "before", diff.before, diff.measure);
    write_side(json, "after", diff.after, diff.measure);
    write_measure(json, diff.measure);
    json.field("notes", diff.notes);
    json.key("total").object([&] { write_time(json, diff.total, diff.measure); });
    json.field("baseline", diff.baseline);
    json.key("branches").objects(diff.branches, [&](const BranchChange& branch) {
      write_branch(json, diff.functions[branch.function], branch.edge);
    });
    json.key("functions").objects(diff.functions, [&](const FunctionChange& each) {
      write_function(json, each, diff.measure);
    });
    write_skipped(json, diff.skipped);
  });
}

}  // namespace cfgprof
