#include "web/flame/flame_json.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "base/numbering.h"
#include "base/text.h"
#include "output/flame/flame_wording.h"
#include "output/json/json_writer.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxPageFrames = 200'000;
constexpr std::size_t kFrameLabelColumns = 48;
/// Amounts are written as whole numbers, which compress well. The whole has this many units.
constexpr double kUnitsInWhole = 1e9;

using FrameList = std::vector<const FlameFrame*>;

/// No frame is wider than its parent or comes before it, so these form a tree.
FrameList widest_frames(const FlameFrames& frames) {
  std::vector<double> totals;
  totals.reserve(frames.size());
  for (const FlameFrame& frame : frames) totals.push_back(frame.total);
  const std::size_t count = std::min(frames.size(), kMaxPageFrames);
  std::ranges::nth_element(totals, totals.begin() + static_cast<std::ptrdiff_t>(count - 1), std::greater());
  const double narrowest = totals[count - 1];
  std::size_t room_for_ties = count - std::ranges::count_if(totals, [&](double total) { return total > narrowest; });
  FrameList widest;
  for (const FlameFrame& frame : frames) {
    if (frame.total < narrowest || (frame.total == narrowest && room_for_ties == 0)) continue;
    if (frame.total == narrowest) --room_for_ties;
    widest.push_back(&frame);
  }
  return widest;
}

void write_flame_function(JsonWriter& json, const FlameFunction& function) {
  constexpr std::array<std::string_view, 4> kKindNames{"code", "kernel", "jit", "marker"};
  json.field("name", excerpt(function.name, kFlameNameColumns));
  if (function.name.size() > kFrameLabelColumns) {
    json.field("brief", excerpt(brief_name(function.name, kFrameLabelColumns), kFlameNameColumns));
  }
  if (!function.family.empty()) json.field("family", excerpt(function.family, kFlameNameColumns));
  json.field("binary", function.binary);
  json.field("kind", kKindNames[static_cast<std::size_t>(function.kind)]);
  if (function.is_inlined) json.field("isInlined", true);
  if (function.graph) json.field("key", function.graph->text());
  if (!function.note.empty()) json.field("note", function.note);
}

}  // namespace

std::string flame_json(const FlameGraph& flame) {
  const FrameList frames = widest_frames(flame.frames);
  std::vector<std::string> summary = flame_summary(flame);
  if (frames.size() < flame.frames.size()) {
    summary.push_back("Left out: the narrowest " + counted(flame.frames.size() - frames.size(), "frame"));
  }
  JsonWriter json(JsonStyle::Page);
  const auto column = [&](std::string_view name, const std::function<std::uint64_t(const FlameFrame&)>& number_of) {
    std::vector<std::uint64_t> numbers;
    numbers.reserve(frames.size());
    for (const FlameFrame* frame : frames) numbers.push_back(number_of(*frame));
    json.field(name, numbers);
  };
  const auto units = [&](double amount) {
    return static_cast<std::uint64_t>(
        std::clamp(std::ceil(kUnitsInWhole * finite_or_zero(amount / flame.whole)), 0.0, 1e18));
  };
  json.object([&] {
    json.field("summary", summary);
    json.field("event", flame.measure.event);
    json.field("whole", static_cast<std::uint64_t>(kUnitsInWhole));
    json.field("wholeAmount", 1e9 * flame.whole);
    Numbering<std::uint32_t> numbering(0);
    std::vector<std::uint32_t> used;
    column("function", [&](const FlameFrame& frame) {
      const auto [number, is_new] = numbering(frame.function);
      if (is_new) used.push_back(frame.function);
      return number;
    });
    json.key("functions").objects(used, [&](std::uint32_t each) { write_flame_function(json, flame.functions[each]); });
    column("depth", [](const FlameFrame& frame) { return frame.depth; });
    column("samples", [](const FlameFrame& frame) { return frame.samples; });
    column("total", [&](const FlameFrame& frame) { return units(frame.total); });
    column("self", [&](const FlameFrame& frame) { return units(frame.self); });
    if (!flame.is_diff()) return;
    json.key("changes").object([&] {
      json.field("baseline", flame.frames.front().change->total.baseline);
      column("before", [&](const FlameFrame& frame) { return units(frame.change->total.before); });
      column("after", [&](const FlameFrame& frame) { return units(frame.change->total.after); });
      column("selfBefore", [&](const FlameFrame& frame) { return units(frame.change->self_before); });
      column("selfAfter", [&](const FlameFrame& frame) { return units(frame.change->self_after); });
      column("samplesBefore", [](const FlameFrame& frame) { return frame.change->samples_before; });
      column("noise", [&](const FlameFrame& frame) {
        return frame.change->total.significant ? units(frame.change->total.noise) : 0;
      });
      column("step", [](const FlameFrame& frame) { return std::abs(change_step(frame.change->total)); });
    });
  });
  return json.text();
}

}  // namespace cfgprof
