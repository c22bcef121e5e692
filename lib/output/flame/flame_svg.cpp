#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "output/flame/flame_views.h"
#include "output/flame/flame_wording.h"
#include "output/shared/palette.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

/// Draws a flame graph from the top down. Its colours are those of the pages' light theme.
class FlamePicture {
 public:
  explicit FlamePicture(const FlameGraph& flame) : flame_(flame) { rank_binaries(); }

  std::string draw(std::span<const std::string> preface) && {
    add_line(flame_title(flame_), "title");
    for (const std::string& line : preface) add_line(line, "note");
    for (const std::string& line : flame_summary(flame_)) add_line(line, "note");
    top_ += kMargin;
    if (!flame_.callers.empty()) {
      top_ += kRowHeight * deepest(flame_.callers);
      add_frames(flame_.callers, -1);
    }
    add_frames(flame_.frames, 1);
    top_ += (kRowHeight * (deepest(flame_.frames) + 1)) + kMargin;
    add_legend();
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" class="cfgprof-flame" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="11" fill="#1b2129">
<title>{2}</title>
<style>.title {{ font-size: 15px; font-weight: bold; }} .note {{ fill: #5c6672; }} .inlined {{ font-style: italic; }} g:hover rect {{ stroke: #1b2129; }}</style>
<rect width="100%" height="100%" fill="#ffffff"/>
{3}</svg>
)",
                       kWidth + (2 * kMargin), top_ + kRowHeight + kMargin, markup_escaped(flame_title(flame_)), body_);
  }

 private:
  static constexpr double kWidth = 1180;
  static constexpr double kMargin = 10;
  static constexpr double kRowHeight = 18;
  static constexpr double kLetterWidth = 6.65;
  static constexpr double kMinFrameWidth = 0.5;
  static constexpr std::size_t kTooltipColumns = 400;
  static constexpr std::array<Colour, 3> kOfBinaries{{{255, 174, 129}, {227, 192, 106}, {248, 171, 180}}};
  static constexpr Colour kOfKernel{158, 200, 247};
  static constexpr Colour kOfJit{138, 218, 160};
  static constexpr Colour kPlain{223, 226, 231};
  static constexpr Colour kCostsMore{244, 110, 98};
  static constexpr Colour kCostsLess{96, 156, 250};

  void rank_binaries() {
    std::map<std::string_view, double> times;
    for (const FlameFrames* frames : {&flame_.frames, &flame_.callers}) {
      for (const FlameFrame& frame : *frames) {
        const FlameFunction& function = flame_.function_of(frame);
        if (function.kind == FlameKind::Code && !function.binary.empty())
          times[function.binary] += frames == &flame_.frames ? frame.self : 0;
      }
    }
    for (const auto& [binary, time] : times) binaries_.push_back(binary);
    std::ranges::stable_sort(binaries_, std::greater(), [&](std::string_view binary) { return times[binary]; });
    binaries_.resize(std::min(binaries_.size(), kOfBinaries.size() + 1));  // one more tells that there are others
  }

  static Colour change_colour(int step) {
    return step == 0 ? kPlain : mix(kWhite, step > 0 ? kCostsMore : kCostsLess, 0.2 + (0.2 * std::abs(step)));
  }

  [[nodiscard]] Colour colour_of(const FlameFunction& function) const {
    if (function.kind == FlameKind::Marker) return kPlain;
    if (function.kind == FlameKind::Kernel) return kOfKernel;
    const std::size_t rank = std::ranges::find(binaries_, function.binary) - binaries_.begin();
    const Colour colour =
        function.kind == FlameKind::Jit ? kOfJit : kOfBinaries[std::min(rank, kOfBinaries.size() - 1)];
    return function.is_inlined ? mix(colour, kWhite, 0.5) : colour;
  }

  [[nodiscard]] double width_of_frame(const FlameFrame& frame) const {
    return kWidth * share_of(frame.total, flame_.frames.front().total);
  }

  [[nodiscard]] double deepest(const FlameFrames& frames) const {
    std::uint32_t depth = 0;
    for (const FlameFrame& frame : frames) {
      if (width_of_frame(frame) >= kMinFrameWidth) depth = std::max(depth, frame.depth);
    }
    return depth;
  }

  [[nodiscard]] std::string tooltip_of(const FlameFrame& frame, bool is_caller) const {
    const FlameFunction& function = flame_.function_of(frame);
    const auto figure = [&](double amount) {
      const double samples = static_cast<double>(frame.samples) * share_of(amount, frame.total);
      return frame_share_text(flame_, frame, amount) + ", " + sampled_amount_text(amount, samples, flame_.measure);
    };
    std::vector<std::string> lines{excerpt(function.name, kTooltipColumns),
                                   printable(function.binary) + (function.is_inlined ? ", inlined" : "")};
    if (frame.change) {
      const ChangeTexts texts = change_texts(flame_, frame);
      lines.push_back(fmt::format("{} → {}", texts.before, texts.after));
      lines.push_back("Net change: " + (texts.net.empty() ? "within noise" : texts.net));
    } else {
      lines.push_back((is_caller ? "Called this way: " : "Total: ") + figure(frame.total));
      if (!is_caller && frame.self > 0) lines.push_back("Self: " + figure(frame.self));
    }
    return joined(lines, "\n");
  }

  /// `direction` is 1 for callees, which hang from their root, and -1 for callers, which stand on it.
  void add_frames(const FlameFrames& frames, int direction) {
    std::vector<double> next_left{kMargin};  // by depth
    for (const FlameFrame& frame : frames) {
      const double width = width_of_frame(frame);
      if (width < kMinFrameWidth) continue;
      const double left = next_left[frame.depth];
      next_left.resize(frame.depth);
      next_left.insert(next_left.end(), {left + width, left});
      if (direction < 0 && frame.depth == 0) continue;

      const FlameFunction& function = flame_.function_of(frame);
      const double top = top_ + (direction * kRowHeight * frame.depth);
      const Colour colour = frame.change ? change_colour(change_step(frame.change->total)) : colour_of(function);
      body_ += fmt::format(
          R"(<g><title>{}</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2" fill="{}"{}/>)",
          markup_escaped(tooltip_of(frame, direction < 0)), left, top, width - std::min(1.0, width / 3), kRowHeight - 1,
          hex_of(colour), frame.depth == 0 && !flame_.callers.empty() ? R"( stroke="#1b2129" stroke-width="1.5")" : "");
      if (const auto columns = static_cast<std::size_t>(std::max(width - 6, 0.0) / kLetterWidth); columns >= 3) {
        body_ += fmt::format(R"(<text x="{:.1f}" y="{}"{}>{}</text>)", left + 3, top + 12.5,
                             function.is_inlined ? R"( class="inlined")" : "",
                             markup_escaped(shortened(brief_name(function.name, columns), columns)));
      }
      body_ += "</g>\n";
    }
  }

  void add_line(std::string_view text, std::string_view look) {
    top_ += kRowHeight;
    body_ += fmt::format("<text x=\"{}\" y=\"{}\" class=\"{}\">{}</text>\n", kMargin, top_ + 2, look,
                         markup_escaped(shortened(text, static_cast<std::size_t>(kWidth / kLetterWidth))));
  }

  [[nodiscard]] std::vector<std::pair<Colour, std::string>> legend() const {
    if (flame_.is_diff())
      return {{change_colour(3), "costs more"}, {change_colour(-3), "costs less"}, {kPlain, "within noise"}};
    constexpr std::size_t kBinaryColumns = 28;
    std::vector<std::pair<Colour, std::string>> entries;
    for (std::size_t rank = 0; rank < std::min(binaries_.size(), kOfBinaries.size()); ++rank) {
      entries.emplace_back(kOfBinaries[rank], excerpt(binaries_[rank], kBinaryColumns));
    }
    if (binaries_.size() > kOfBinaries.size()) entries.back().second = "other binaries";
    const auto add_if_any = [&](Colour colour, const char* text, const auto& is_meant) {
      const auto is_drawn = [&](const FlameFrame& frame) {
        return frame.function != 0 && is_meant(flame_.function_of(frame));
      };
      if (std::ranges::any_of(flame_.frames, is_drawn) || std::ranges::any_of(flame_.callers, is_drawn))
        entries.emplace_back(colour, text);
    };
    add_if_any(kOfKernel, "kernel", [](const FlameFunction& each) { return each.kind == FlameKind::Kernel; });
    add_if_any(kOfJit, "JIT code", [](const FlameFunction& each) { return each.kind == FlameKind::Jit; });
    add_if_any(kPlain, "no function", [](const FlameFunction& each) { return each.kind == FlameKind::Marker; });
    add_if_any(mix(kOfBinaries[0], kWhite, 0.5), "inlined", [](const FlameFunction& each) { return each.is_inlined; });
    return entries;
  }

  void add_legend() {
    double left = kMargin;
    for (const auto& [colour, text] : legend()) {
      body_ += fmt::format(R"(<rect x="{:.1f}" y="{}" width="16" height="10" rx="2" fill="{}"/>)", left, top_ + 3,
                           hex_of(colour));
      body_ += fmt::format("<text x=\"{:.1f}\" y=\"{}\" class=\"note\">{}</text>\n", left + 21, top_ + 12,
                           markup_escaped(text));
      left += 36 + (kLetterWidth * static_cast<double>(width_of(text)));
    }
  }

  const FlameGraph& flame_;
  std::vector<std::string_view> binaries_;  // the hottest few
  double top_ = 0;                          // of what comes next
  std::string body_;
};

}  // namespace

std::string flame_svg(const FlameGraph& flame, std::span<const std::string> preface) {
  return FlamePicture(flame).draw(preface);
}

}  // namespace cfgprof
