#include "output/json/profile_json.h"

#include <fmt/compile.h>

#include <array>
#include <optional>

#include "model/profile/count.h"
#include "output/json/details_json.h"
#include "output/json/json_writer.h"

namespace cfgprof {
namespace {

// Blocks and edges come in millions, and hold only numbers and our own fixed words. So each is one compiled format,
// written into a buffer that is larger than any row, and only the rest goes through JsonWriter.
using Row = std::array<char, 512>;

char* append_count(char* end, const Count& count) {
  end = fmt::format_to(end, FMT_COMPILE(R"(,"count":{})"), count.value.value());
  if (!count.interval) return end;
  return fmt::format_to(end, FMT_COMPILE(R"(,"count_interval":[{},{}])"), count.low().value(), count.high().value());
}

void append_block(std::string& json, const Block& block, const BlockProfile& profile, const HeatMeter& heat) {
  Row row;
  char* end = fmt::format_to(row.data(), FMT_COMPILE(R"({{"start":"0x{:x}","end":"0x{:x}")"), raw(block.range.start),
                             raw(block.range.end));
  end = append_count(end, Count::of(profile));
  end =
      fmt::format_to(end, FMT_COMPILE(R"(,"heat":{},"infrequent":{}}})"), heat.step(profile.count), profile.infrequent);
  json.append(row.data(), end - row.data());
}

void append_edge(std::string& json, const Cfg& cfg, const Edge& edge, const EdgeProfile& profile) {
  const std::span<const Instruction> source = cfg.instructions_of(edge.from);
  const ElfAddress from = source.empty() ? cfg.block(edge.from).range.start : source.back().address;
  Row row;
  char* end = fmt::format_to(row.data(), FMT_COMPILE(R"({{"from":"0x{:x}","to":)"), raw(from));
  end = edge.target ? fmt::format_to(end, FMT_COMPILE(R"("0x{:x}")"), raw(*edge.target))
                    : fmt::format_to(end, FMT_COMPILE("null"));
  end = fmt::format_to(end, FMT_COMPILE(R"(,"kind":"{}")"), name_of(edge.kind));
  end = append_count(end, Count::of(profile));
  end = fmt::format_to(end, FMT_COMPILE(R"(,"probability":{})"), finite_or_zero(profile.probability));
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

/// Fields without the braces around them, for an object that is written in pieces.
template <typename WriteFields>
std::string bare_fields(const WriteFields& write_fields) {
  JsonWriter json(JsonStyle::Compact);
  json.object([&] { write_fields(json); });
  const std::string object = json.text();
  return object.substr(1, object.size() - 2);
}

}  // namespace

std::string profile_json_head(const ProfileContext& context) {
  const std::string fields = bare_fields([&](JsonWriter& json) {
    json.field("format", 1);
    json.key("binary").object([&] {
      const Architecture architecture = context.binary.architecture;
      json.field("path", context.binary.path);
      json.field("build_id", context.binary.build_id);
      json.field("architecture", architecture == Architecture::Unknown ? std::nullopt : std::optional(architecture));
    });
    json.field("sources", context.sources);
    json.field("counts", context.counts);
    json.field("window", context.window);
    if (!context.sources.empty()) write_measure(json, context.measure);  // a static estimate has no shares
  });
  return '{' + fields + ",\n\"functions\":[\n";
}

std::string function_json(const FunctionProfile& function, HeatScale scale) {
  constexpr std::size_t kUsualBlockBytes = 96;
  constexpr std::size_t kUsualEdgeBytes = 192;
  const Cfg& cfg = function.cfg;
  const HeatMeter heat(function, scale);

  std::string json = fmt::format(R"({{{},"address":"{:#x}","samples":{},"share":{},"entries":{})",
                                 bare_fields([&](JsonWriter& name) { name.field("name", cfg.name); }), raw(cfg.address),
                                 function.samples, finite_or_zero(function.share), function.entries.value());
  if (const std::optional<CountInterval>& entries = function.entries_interval) {
    json += fmt::format(R"(,"entries_interval":[{},{}])", entries->low.value(), entries->high.value());
  }
  json += R"(,"blocks":[)";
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
  return "\n],\n" + bare_fields([&](JsonWriter& json) { write_skipped(json, skipped); }) + "}\n";
}

}  // namespace cfgprof
