#include "output/flame/flame_wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

constexpr double kMinSamplesForPlainFigure = 30;

/// The value of a number's first digit: 100 for 345.
double leading_place(double value) { return std::pow(10, std::floor(std::log10(value) + 1e-9)); }

std::string_view rough_mark(double samples) { return samples > 0 && samples < kMinSamplesForPlainFigure ? "~" : ""; }

}  // namespace

std::string sampled_share_text(double share, double samples) {
  if (share < 0.0005 || share >= 0.9995 || !(samples > 0)) return percent(share);
  const double error = 100 * share * std::sqrt((1 - share) / std::max(samples, 1.0));
  const double place =
      leading_place(samples < kMinSamplesForPlainFigure && share >= 0.01 ? std::max(error, 1.0) : error);
  if (place < 1) return fmt::format("{}{}", rough_mark(samples), percent(share));
  return fmt::format("{}{:.0f}%", rough_mark(samples), std::min(std::round(100 * share / place) * place, 99.0));
}

std::string sampled_amount_text(double amount, double samples, const Measure& measure) {
  using Units = std::array<std::pair<double, std::string_view>, 4>;
  constexpr Units kOfTime{{{1, " s"}, {1e-3, " ms"}, {1e-6, " µs"}, {1e-9, " ns"}}};
  constexpr Units kOfEvents{{{1e9, "G"}, {1e6, "M"}, {1e3, "k"}, {1, ""}}};
  if (!(amount > 0)) return "0";
  const double error = samples > 0 ? amount / std::sqrt(std::max(samples, 1.0)) : 0;
  const double place = std::max(leading_place(error), leading_place(amount) / 100);
  const double value = std::round(amount / place) * place;
  const Units& units = measure.is_time() ? kOfTime : kOfEvents;
  const auto [size, name] =
      *std::find_if(units.begin(), units.end() - 1, [&](const auto& unit) { return value >= 0.9999 * unit.first; });
  const auto decimals = static_cast<int>(std::clamp(std::round(std::log10(size / place)), 0.0, 20.0));
  return fmt::format("{}{:.{}f}{}", rough_mark(samples), value / size, decimals, name);
}

std::string frame_share_text(const FlameGraph& flame, const FlameFrame& frame, double amount) {
  return sampled_share_text(share_of(amount, flame.whole),
                            static_cast<double>(frame.samples) * share_of(amount, frame.total));
}

ChangeTexts change_texts(const FlameGraph& flame, const FlameFrame& frame) {
  const TimeChange& total = frame.change->total;
  const std::uint64_t samples_before = frame.change->samples_before;
  ChangeTexts texts{
      sampled_amount_text(total.before, static_cast<double>(samples_before), flame.measure),
      sampled_amount_text(total.after, static_cast<double>(frame.samples - samples_before), flame.measure), ""};
  if (!total.significant) return texts;
  if (total.before > 0 && total.after > 0) {
    texts.net = fmt::format("{:+.0f}%", 100 * total.excess() / (total.baseline * total.before));
  } else {
    texts.net = total.after > 0 ? "new" : "gone";
  }
  return texts;
}

int change_step(const TimeChange& change) {
  constexpr std::array kRatios{1.0, 1.15, 1.5, 2.5};
  if (!change.significant) return 0;
  const double expected = change.baseline * change.before;
  const auto step = static_cast<int>(std::ranges::count_if(kRatios, [&](double ratio) {
    return std::max(expected, change.after) >= ratio * std::min(expected, change.after);
  }));
  return change.excess() > 0 ? step : -step;
}

std::string flame_title(const FlameGraph& flame) {
  if (flame.is_diff()) return "What changed";
  if (flame.callers.empty()) return "Flame graph";
  return "Callers and callees of " +
         excerpt(brief_name(flame.function_of(flame.frames.front()).name), kBriefNameColumns);
}

std::vector<std::string> flame_summary(const FlameGraph& flame) {
  if (flame.is_diff()) return {"A width is the mean of both sides; a colour is a net change beyond noise"};
  const FlameFrame& root = flame.frames.front();
  std::vector<std::string> lines{
      fmt::format("{}, {}{}{}", counted(root.samples, "sample"),
                  sampled_amount_text(root.total, static_cast<double>(root.samples), flame.measure),
                  flame.measure.is_time() ? "" : " events", recorded_suffix(flame.window))};
  if (std::string caption = caption_of(flame.measure); !caption.empty()) lines.push_back(std::move(caption));
  if (!flame.callers.empty() && flame.function_of(root).binary.empty() &&
      flame.function_of(root).kind != FlameKind::Marker) {
    lines.emplace_back("Several binaries have a function of this name, and all are included");
  }
  return lines;
}

}  // namespace cfgprof
