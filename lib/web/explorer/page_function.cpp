#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "model/code/function_key.h"
#include "model/profile/doubt.h"
#include "output/json/json_writer.h"
#include "output/shared/captions.h"
#include "output/shared/folding.h"
#include "output/shared/wording.h"
#include "output/text/listings.h"
#include "web/explorer/explorer_page.h"

namespace cfgprof {
namespace {

constexpr std::size_t kCalleeColumns = 40;

void write_blocks(JsonWriter& json, const FunctionProfile& function, const HeatMeter& heat) {
  const std::uint64_t samples = totals_of(function).samples;
  json.key("blocks").objects(std::views::iota(std::size_t{0}, function.blocks.size()), [&](std::size_t i) {
    const Block& code = function.cfg.blocks[i];
    const BlockProfile& block = function.blocks[i];
    json.field("start", fmt::format("{:x}", function.cfg.shown(code.range.start)));
    json.field("size", code.instruction_count);
    json.field("first", code.first_instruction);
    json.field("count", block.count);
    json.field_if_present("countInterval", block.count_interval);
    json.field("heat", heat.step(block.count));
    json.field("samples", block.samples);
    if (block.samples > 0) json.field("time", sample_share_text(block.samples, samples));
    json.field_if_present("simulatedMisses", block.simulated_miss_rate);
    json.field("infrequent", block.infrequent);
    json.field("coldPart", code.in_cold_part);
    json.field("exits", code.edge_count == 0 || code.end == BlockEnd::TailCall);
    json.field("roles", block_roles(function, block_id(i)));
    json.field("loop", function.loops.loop_of(block_id(i)));
  });
  json.key("loops").objects(std::views::iota(std::size_t{0}, function.loops.loops.size()), [&](std::size_t i) {
    const Loop& loop = function.loops.loops[i];
    json.field("trips", loop_trips_text(function, LoopId{static_cast<std::uint32_t>(i)}));
    json.field("header", loop.header);
    json.field("parent", loop.parent);
    json.field("irreducible", loop.irreducible);
  });
}

void write_edges(JsonWriter& json, const FunctionProfile& function, const HeatMeter& heat, const Folding& folding) {
  json.key("edges").objects(std::views::iota(std::size_t{0}, function.edges.size()), [&](std::size_t i) {
    const Edge& code = function.cfg.edges[i];
    const EdgeProfile& edge = function.edges[i];
    json.field("from", code.from);
    json.field("to", code.to);
    if (!code.to) json.field("outside", target_name(function, i));
    json.field("kind", code.kind);
    json.field("cases", code.cases);
    if (const std::string cases = cases_text(code); !cases.empty()) json.field("casesText", cases);
    if (code.first_case) json.field("firstCase", std::to_string(*code.first_case));
    if (!function.source.empty() && function.cfg.block(code.from).end == BlockEnd::ConditionalJump) {
      json.field("way", way_text(function, i));
    }
    json.field("inTree", static_cast<bool>(folding.in_tree[i]));
    json.field("origin", edge.origin);
    json.field("observed", edge.observed);
    json.field("count", edge.count);
    json.field_if_present("countInterval", edge.count_interval);
    json.field("heat", heat.step(edge.count));
    json.field("probability", edge.probability);
    json.field("estimate", edge.static_probability);
    json.field_if_present("interval", edge.interval);
    if (!edge.interval && doubt_of(edge)) json.field("isGuess", true);
    if (edge.misprediction_rate) json.field("mispredicted", edge.misprediction_rate);
  });
}

void write_source(JsonWriter& json, const FunctionProfile& function, const HeatMeter& heat) {
  const SourceMap& source = function.source;
  json.field("files", source.files);
  json.field("positionOf", source.position_of);
  json.key("positions").objects(source.positions, [&](const SourcePosition& position) {
    json.field("name", brief_name(source.functions[position.function].name, kCalleeColumns));
    json.field("file", position.file);
    json.field("line", position.line);
    json.field("inlinedAt", position.inlined_at);
  });
  json.key("lines").objects(function.lines, [&](const SourceLine& line) {
    json.field("file", line.file);
    json.field("number", line.number);
    json.field("text", line.text);
    json.field("count", line.count);
    json.field_if_present("countInterval", line.count_interval);
    json.field("heat", heat.step(line.count.value_or(Frequency())));
    json.field("conditions", line.conditions);
  });
}

void write_calls(JsonWriter& json, const FunctionProfile& function) {
  const std::vector<Instruction>& instructions = function.cfg.instructions;
  json.key("calls").objects(function.calls, [&](const CallProfile& call) {
    json.field("instruction",
               std::ranges::lower_bound(instructions, call.at, {}, &Instruction::address) - instructions.begin());
    json.field("block", call.block);
    json.field("indirect", call.is_indirect);
    if (call.time_share > 0) json.field("time", call.time_share);
    json.key("targets").objects(call.targets, [&](const CallTarget& target) {
      const FunctionName& callee = target.function;
      json.field("name", brief_name(callee.name, kCalleeColumns));
      if (callee.address) json.field("key", key_of(callee).text());
      json.field("binary", callee.module.name());
      json.field("count", target.count);
      json.field_if_present("countInterval", target.count_interval);
      json.field("share", probability_text(target.share, target.share_interval));
      json.field("seen", target.observed > 0);
    });
  });
}

void write_findings(JsonWriter& json, const FunctionProfile& function) {
  json.key("findings").objects(function.findings, [&](const Finding& finding) {
    json.field("block", finding.block);
    json.field("stake", stake_text(finding));
    json.field("advice", finding.advice);
    json.field("summary", finding.summary);
    json.field("evidence", finding.evidence);
    json.field("source", finding.source);
  });
}

void write_timeline(JsonWriter& json, const Result<Timeline>& outcome) {
  if (!outcome) {
    json.field("failure", outcome.error().message);
    return;
  }
  const Timeline& timeline = *outcome;
  constexpr unsigned kMaxCycles = 300;
  unsigned cycles = 0;
  for (const TimelineInstruction& instruction : timeline.instructions) {
    cycles = std::max(cycles, instruction.iterations.back().retired + 1);
  }
  std::vector<std::string> notes = timeline_summary(timeline);
  if (cycles > kMaxCycles) notes.push_back(fmt::format("{} of {} cycles are drawn", kMaxCycles, cycles));
  json.field("notes", notes);
  json.field("blocks", timeline.blocks);
  json.key("instructions").objects(timeline.instructions, [&](const TimelineInstruction& instruction) {
    const auto row_of = [&](const Stages& stages) { return timeline_row(stages, std::min(cycles, kMaxCycles)); };
    const Waits waits = instruction.average_waits();
    json.field("text", instruction.text);
    json.field("rows", instruction.iterations | std::views::transform(row_of));
    json.field("waits", std::array{waits.in_queue, waits.while_ready, waits.until_retired});
  });
}

}  // namespace

std::string page_function(const ExploredFunction& explored, const ViewOptions& options) {
  const ProfileContext& context = explored.context;
  const FunctionProfile& function = explored.function;
  const HeatMeter heat(function, options.heat);
  const Folding folding = fold_cold_blocks(function, options.max_blocks);
  JsonWriter json(JsonStyle::Page);
  json.object([&] {
    json.field("name", function.cfg.name);
    json.field("brief", brief_name(function.cfg.name));
    json.field("guessesCalls", context.counts != CountKind::Static && !records_calls(context.sources));
    json.field("binary", std::string(context.binary.name()) + context.build_suffix);
    json.field("share", function.share);
    json.field("isStatic", context.counts == CountKind::Static);
    json.field("summary", summary_lines(context, function));
    json.field("entry", function.cfg.entry);
    json.field("revealOrder", folding.reveal_order);
    json.field("shownAtFirst", folding.shown_count);
    json.field("code", function.disassembly | std::views::transform(brief_instruction));
    json.field("lengths", function.cfg.instructions | std::views::transform(&Instruction::length));
    write_blocks(json, function, heat);
    write_edges(json, function, heat, folding);
    write_source(json, function, heat);
    write_calls(json, function);
    write_findings(json, function);
    json.field("whyNoSource", explored.why_no_source);
    if (explored.timeline) json.key("pipeline").object([&] { write_timeline(json, *explored.timeline); });
  });
  return json.text();
}

std::string page_pipeline(const Result<Timeline>& timeline) {
  JsonWriter json(JsonStyle::Page);
  json.object([&] { write_timeline(json, timeline); });
  return json.text();
}

std::string page_failure(const std::string& why) {
  JsonWriter json(JsonStyle::Page);
  json.object([&] { json.field("failure", why); });
  return json.text();
}

}  // namespace cfgprof
