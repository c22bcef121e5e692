#include "output/json/profile_json.h"

#include <fmt/compile.h>

#include <array>

#include "base/text.h"
#include "output/json/details_json.h"
#include "output/json/json_writer.h"

namespace cfgprof {
namespace {

// Blocks and edges come in millions, and hold only numbers and our own fixed words. So each is one compiled format,
// written into a buffer that is larger than any row, and only names and paths go through the JSON library.
using Row = std::array<char, 512>;

void append_block(std::string& json, const Block& block, const BlockProfile& profile, const HeatMeter& heat) {
  Row row;
  const char* end = fmt::format_to(
      row.data(), FMT_COMPILE(R"({{"start":"0x{:x}","end":"0x{:x}","count":{},"heat":{},"infrequent":{}}})"),
      raw(block.range.start), raw(block.range.end), profile.count.value(), heat.step(profile.count),
      profile.infrequent);
  json.append(row.data(), end - row.data());
}

void append_edge(std::string& json, const Cfg& cfg, const Edge& edge, const EdgeProfile& profile) {
  const std::span<const Instruction> source = cfg.instructions_of(edge.from);
  const ElfAddress from = source.empty() ? cfg.block(edge.from).range.start : source.back().address;
  Row row;
  char* end = fmt::format_to(row.data(), FMT_COMPILE(R"({{"from":"0x{:x}","to":)"), raw(from));
  end = edge.target ? fmt::format_to(end, FMT_COMPILE(R"("0x{:x}")"), raw(*edge.target))
                    : fmt::format_to(end, FMT_COMPILE("null"));
  end = fmt::format_to(end, FMT_COMPILE(R"(,"kind":"{}","count":{},"probability":{})"), name_of(edge.kind),
                       profile.count.value(), finite_or_zero(profile.probability));
  if (profile.interval) {
    end = fmt::format_to(end, FMT_COMPILE(R"(,"interval":[{},{}])"), finite_or_zero(profile.interval->low),
                         finite_or_zero(profile.interval->high));
  }
  if (profile.misprediction_rate) {
    end = fmt::format_to(end, FMT_COMPILE(R"(,"misprediction_rate":{})"), finite_or_zero(*profile.misprediction_rate));
  }
  end = fmt::format_to(end, FMT_COMPILE(R"(,"static_probability":{},"observed":{},"origin":"{}"}})"),
                       finite_or_zero(profile.static_probability), profile.observed, name_of(profile.origin));
  json.append(row.data(), end - row.data());
}

std::string window_json(const std::optional<TimeRange>& window) {
  if (!window) return "null";
  return fmt::format(R"({{"start":"{}","end":"{}"}})", iso_time(window->start), iso_time(window->end));
}

/// Empty for a static estimate, which has no shares and so no measure.
std::string measure_fields(const ProfileContext& context) {
  if (context.sources.empty()) return {};
  const Measure& measure = context.measure;
  return fmt::format(R"("measure":"{}",{})", measure.name(),
                     measure.is_time() ? "" : fmt::format(R"("event":{},)", json_string(measure.event)));
}

}  // namespace

std::string profile_json_head(const ProfileContext& context) {
  std::vector<std::string> sources;
  sources.reserve(context.sources.size());
  for (const SourceKind source : context.sources) sources.push_back(json_string(name_of(source)));
  const std::string_view architecture = name_of(context.binary.architecture);
  return fmt::format(R"({{"format":1,"binary":{{"path":{},"build_id":{},"architecture":{}}},)"
                     R"("sources":[{}],"counts":"{}","window":{},{})"
                     "\n\"functions\":[\n",
                     json_string(context.binary.path), json_string(context.binary.build_id),
                     architecture.empty() ? "null" : json_string(architecture), fmt::join(sources, ","),
                     name_of(context.counts), window_json(context.window), measure_fields(context));
}

std::string function_json(const FunctionProfile& function, HeatScale scale) {
  constexpr std::size_t kUsualBlockBytes = 96;
  constexpr std::size_t kUsualEdgeBytes = 192;
  const Cfg& cfg = function.cfg;
  const HeatMeter heat(function, scale);

  std::string json =
      fmt::format(R"({{"name":{},"address":"{:#x}","samples":{},"share":{},"blocks":[)", json_string(cfg.name),
                  raw(cfg.address), function.samples, finite_or_zero(function.share));
  json.reserve(json.size() + (cfg.blocks.size() * kUsualBlockBytes) + (cfg.edges.size() * kUsualEdgeBytes));
  for (std::size_t i = 0; i < cfg.blocks.size(); ++i) {
    if (i > 0) json += ',';
    append_block(json, cfg.blocks[i], function.blocks[i], heat);
  }
  json += R"(],"edges":[)";
  for (std::size_t i = 0; i < cfg.edges.size(); ++i) {
    if (i > 0) json += ',';
    append_edge(json, cfg, cfg.edges[i], function.edges[i]);
  }
  json += ']';
  if (function.dropped_ranges > 0) json += fmt::format(R"(,"dropped_ranges":{})", function.dropped_ranges);
  json += details_json(function);
  json += '}';
  return json;
}

std::string profile_json_tail(std::span<const SkippedFunction> skipped) {
  std::vector<std::string> rows;
  rows.reserve(skipped.size());
  for (const SkippedFunction& function : skipped) {
    rows.push_back(fmt::format(R"({{"name":{},"reason":{}}})", json_string(function.name), json_string(function.why)));
  }
  return fmt::format("\n],\n\"skipped\":[{}]}}\n", fmt::join(rows, ",\n"));
}

}  // namespace cfgprof
