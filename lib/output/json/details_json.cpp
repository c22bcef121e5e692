#include "output/json/details_json.h"

#include <fmt/core.h>

#include "model/code/build_names.h"

namespace cfgprof {
namespace {

/// Consecutive instructions that have the same source position.
struct SourceRun {
  ElfRange range;
  const SourcePosition* position;
};

void write_patches(JsonWriter& json, std::span<const CodePatch> patches) {
  json.objects(patches, [&](const CodePatch& patch) {
    json.field("address", patch.range.start);
    json.field("ran_as", patch.ran_as());
    json.field("target", patch.target);
    json.field("taken_share", patch.taken_share);
  });
}

void write_source(JsonWriter& json, const FunctionProfile& function) {
  const SourceMap& source = function.source;
  std::vector<SourceRun> runs;
  for (std::size_t i = 0; i < function.cfg.instructions.size(); ++i) {
    const Instruction& instruction = function.cfg.instructions[i];
    const SourcePosition* at = source.innermost(i);
    if (!runs.empty() && runs.back().position == at && runs.back().range.end == instruction.address) {
      runs.back().range.end = instruction.end();
    } else if (at != nullptr) {
      runs.push_back({{instruction.address, instruction.end()}, at});
    }
  }
  json.objects(runs, [&](const SourceRun& run) {
    json.field("start", run.range.start);
    json.field("end", run.range.end);
    std::vector<const SourcePosition*> chain;
    for (const SourcePosition* at = run.position; at != nullptr; at = source.caller_of(*at)) chain.push_back(at);
    json.key("frames").objects(chain, [&](const SourcePosition* at) {
      json.field("function", source.functions[at->function].name);
      json.field("symbol", source.functions[at->function].linkage_name);
      json.field("function_line", source.functions[at->function].line);
      json.field("file", source.files[at->file]);
      json.field("line", at->line);
      json.field("column", at->column);
      json.field("discriminator", at->discriminator);
    });
  });
}

void write_lines(JsonWriter& json, const FunctionProfile& function) {
  std::vector<SourceLine> lines = function.lines;
  std::erase_if(lines, [](const SourceLine& line) { return !line.count; });
  json.objects(lines, [&](const SourceLine& line) {
    json.field("file", function.source.files[line.file]);
    json.field("line", line.number);
    json.field("count", line.count);
    json.field_if_present("count_interval", line.count_interval);
    json.field("text", line.text);
  });
}

void write_calls(JsonWriter& json, const FunctionProfile& function) {
  json.objects(function.calls, [&](const CallProfile& call) {
    json.field("from", call.at);
    json.field("indirect", call.is_indirect);
    json.field("tail", call.is_tail);
    json.field("count", call.count);
    json.field_if_present("count_interval", call.count_interval);
    json.key("targets").objects(call.targets, [&](const CallTarget& target) {
      write_function_name(json, target.function);
      json.field("count", target.count);
      json.field_if_present("count_interval", target.count_interval);
      json.field("share", target.share);
      json.field_if_present("share_interval", target.share_interval);
      json.field("observed", target.observed);
    });
  });
}

void write_loops(JsonWriter& json, const FunctionProfile& function) {
  json.objects(function.trips, [&](const LoopTrips& trips) {
    json.field("address", function.cfg.block(function.loops.loops[index_of(trips.loop)].header).range.start);
    json.field("trips", trips.value);
    json.field("trips_interval", trips.interval);
    json.field("lower_bound", trips.is_lower_bound);
    json.field("observed", trips.observed);
  });
}

bool has_simulation(const BlockProfile& block) { return block.simulated_miss_rate.has_value(); }

void write_simulated_jumps(JsonWriter& json, const FunctionProfile& function) {
  std::vector<BlockId> blocks;
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    if (has_simulation(function.blocks[i])) blocks.push_back(block_id(i));
  }
  json.objects(blocks, [&](BlockId block) {
    json.field("from", function.cfg.instructions_of(block).back().address);
    json.field("misprediction_rate", function.blocks[index_of(block)].simulated_miss_rate);
    json.field("observed", function.outcomes_of(block));
  });
}

}  // namespace

void write_function_name(JsonWriter& json, const FunctionName& function) {
  const bool is_known = !function.module.identity.empty();
  json.field("function", function.name);
  json.field("address", function.address);
  json.field("binary", is_known ? std::optional(function.module.path) : std::nullopt);
  json.field("build_id", function.module.build_id);
  json.field("build", id_of(function.module));
}

void write_measure(JsonWriter& json, const Measure& measure) {
  json.field("measure", measure.name());
  if (!measure.is_time()) json.field("event", measure.event);
}

void write_skipped(JsonWriter& json, std::span<const SkippedFunction> skipped) {
  json.key("skipped").objects(skipped, [&](const SkippedFunction& function) {
    json.field("name", function.name);
    json.field("reason", function.why);
  });
}

void write_findings(JsonWriter& json, std::span<const Finding> findings) {
  json.objects(findings, [&](const Finding& finding) {
    json.field("kind", finding.kind);
    json.field("address", finding.at);
    json.field("source", finding.source.empty() ? std::nullopt : std::optional(finding.source));
    json.field("seconds_at_stake", finding.seconds_at_stake);
    json.field("simulated", finding.is_simulated);
    json.field("value", finding.value);
    json.field("value_interval", finding.value_interval);
    json.field("count", finding.count);
    json.field_if_present("count_interval", finding.count_interval);
    json.field("observed", finding.observed);
    json.field("summary", finding.summary);
    json.field("evidence", finding.evidence);
    json.field("advice", finding.advice);
  });
}

std::string details_json(const FunctionProfile& function) {
  std::string text;
  const auto append = [&](std::string_view name, const auto& write, const auto& content) {
    JsonWriter json;
    write(json, content);
    text += fmt::format(",\n\"{}\":{}", name, json.text());
  };
  if (!function.cfg.patches.empty()) append("patches", write_patches, function.cfg.patches);
  if (!function.source.empty()) append("source", write_source, function);
  if (!function.lines.empty()) append("lines", write_lines, function);
  if (!function.calls.empty()) append("calls", write_calls, function);
  if (!function.trips.empty()) append("loops", write_loops, function);
  if (std::ranges::any_of(function.blocks, has_simulation)) append("simulated_jumps", write_simulated_jumps, function);
  if (!function.findings.empty()) append("findings", write_findings, function.findings);
  return text;
}

}  // namespace cfgprof
