#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.h"
#include "output/flame/flame_views.h"
#include "output/flame/flame_wording.h"
#include "output/shared/diff_tables.h"
#include "output/shared/wording.h"
#include "output/text/text_table.h"

namespace cfgprof {
namespace {

/// Of the tree's root. It bounds a tree at 200 branches.
constexpr double kMinListedShare = 0.005;
constexpr std::size_t kMaxChangedFrames = 200;

/// One line of a tree.
struct TreeLine {
  const FlameFrame* frame;  // the first, if the line is a run of recursive calls
  std::string label;        // with the tree's strokes
  double self = 0;          // of all its frames
  std::size_t frame_count = 1;
};

/// Whether the frame is a recursive call that one line can show with its parent. In a diff, they must change alike.
bool repeats_parent(const FlameGraph& flame, const FlameFrame& frame, const FlameFrame& parent) {
  const FlameFunction& own = flame.function_of(frame);
  const FlameFunction& above = flame.function_of(parent);
  return own.name == above.name && own.binary == above.binary && own.is_inlined == above.is_inlined &&
         (!frame.change || change_step(frame.change->total) == change_step(parent.change->total));
}

std::string frame_label(const FlameGraph& flame, const FlameFrames& frames, const FlameFrame& frame) {
  const FlameFunction& function = flame.function_of(frame);
  std::string label = brief_name(function.name);
  if (function.is_inlined) label += " (inlined)";
  const bool is_in_new_binary = frame.depth == 0 || function.binary != flame.function_of(frames[frame.parent]).binary;
  if (is_in_new_binary && !function.binary.empty() && !function.name.starts_with(function.binary + '+') &&
      function.name != function.binary) {
    label += " in " + printable(function.binary);
  }
  return label;
}

/// Draws the listed frames, whose parents must be listed too. An only child is not indented, and shares the line of
/// a parent that it repeats, so that a deep stack still fits in a terminal.
std::vector<TreeLine> tree_lines(const FlameGraph& flame, const FlameFrames& frames,
                                 const std::vector<bool>& is_listed) {
  std::vector<std::uint32_t> children(frames.size());
  for (std::size_t i = 1; i < frames.size(); ++i) children[frames[i].parent] += is_listed[i] ? 1 : 0;
  std::vector<std::uint32_t> children_to_come = children;
  std::vector<std::string> margins;  // by depth: what precedes the lines below the latest frame
  std::vector<TreeLine> lines;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (!is_listed[i]) continue;
    const FlameFrame& frame = frames[i];
    margins.resize(frame.depth);
    std::string margin = margins.empty() ? "" : margins.back();
    std::string strokes = margin;
    if (i > 0 && children[frame.parent] > 1) {
      const bool is_last = --children_to_come[frame.parent] == 0;
      strokes += is_last ? "└ " : "├ ";
      margin += is_last ? "  " : "│ ";
    }
    margins.push_back(std::move(margin));
    if (i > 0 && children[frame.parent] == 1 && repeats_parent(flame, frame, frames[frame.parent])) {
      lines.back().self += frame.self;
      ++lines.back().frame_count;
    } else {
      lines.push_back({&frame, strokes + frame_label(flame, frames, frame), frame.self});
    }
  }
  for (TreeLine& line : lines) {
    if (line.frame_count > 1) line.label += fmt::format(" ×{}", line.frame_count);
  }
  return lines;
}

std::string painted_table(const TextTable& table, const ViewOptions& options) {
  std::string text;
  for (const std::string& line : table.lines(options.columns)) {
    text += (text.empty() ? Painter(options.colour).bold(line) : line) + '\n';
  }
  return '\n' + text;
}

std::string tree_text(const FlameGraph& flame, const FlameFrames& frames, const std::string& heading,
                      const ViewOptions& options) {
  std::vector<bool> is_listed;
  is_listed.reserve(frames.size());
  for (const FlameFrame& frame : frames) is_listed.push_back(frame.total >= kMinListedShare * frames.front().total);
  const bool of_callers = &frames == &flame.callers;
  TextTable table({{"Total", TextTable::Align::Right}, {of_callers ? "" : "Self", TextTable::Align::Right}, {heading}});
  for (TreeLine& line : tree_lines(flame, frames, is_listed)) {
    const FlameFrame& frame = *line.frame;
    table.add({frame_share_text(flame, frame, frame.total),
               of_callers || !(line.self > 0) ? "" : frame_share_text(flame, frame, line.self), std::move(line.label)});
  }
  std::string text = painted_table(table, options);
  if (const std::size_t narrow = std::ranges::count(is_listed, false); narrow > 0) {
    text += fmt::format("Not listed: {} under {:g}% of this tree.\n", counted(narrow, "frame"), 100 * kMinListedShare);
  }
  return text;
}

}  // namespace

std::string flame_text(const FlameGraph& flame, const ViewOptions& options) {
  std::string text = Painter(options.colour).bold(flame_title(flame)) + '\n';
  for (const std::string& line : flame_summary(flame)) text += line + '\n';
  if (flame.callers.empty()) return text + tree_text(flame, flame.frames, "Function, above its callees", options);
  return text + tree_text(flame, flame.callers, "Function, above its callers", options) +
         tree_text(flame, flame.frames, "Function, above its callees", options);
}

std::string flame_change_text(const Diff& diff, const ViewOptions& options) {
  const FlameGraph& flame = *diff.flame;
  const FlameFrames& frames = flame.frames;
  std::string text;
  for (const std::string& line : diff_summary(diff)) text += line + '\n';

  std::vector<std::uint32_t> changed;
  for (std::uint32_t i = 0; i < frames.size(); ++i) {
    if (frames[i].change->total.significant) changed.push_back(i);
  }
  if (changed.empty())
    return text + "\nNo stack changed beyond noise. Compared: " + counted(frames.size(), "frame") + ".\n";
  std::ranges::stable_sort(changed, std::greater(),
                           [&](std::uint32_t i) { return std::abs(frames[i].change->total.excess()); });
  std::vector<bool> is_listed(frames.size());
  for (std::uint32_t i : std::span(changed).first(std::min(changed.size(), kMaxChangedFrames))) {
    for (; !is_listed[i]; i = frames[i].parent) is_listed[i] = true;
  }

  constexpr TextTable::Align kRight = TextTable::Align::Right;
  TextTable table({{"Before", kRight}, {"After", kRight}, {"Net change", kRight}, {"Function, above its callees"}});
  for (TreeLine& line : tree_lines(flame, frames, is_listed)) {
    ChangeTexts texts = change_texts(flame, *line.frame);
    table.add({std::move(texts.before), std::move(texts.after), std::move(texts.net), std::move(line.label)});
  }
  text += painted_table(table, options);
  if (const std::size_t rest = std::ranges::count_if(changed, [&](std::uint32_t i) { return !is_listed[i]; });
      rest > 0) {
    text += fmt::format("Not listed: {} that changed less.\n", counted(rest, "frame"));
  }
  return text + fmt::format("Within noise: {}.\n", counted(frames.size() - changed.size(), "frame"));
}

}  // namespace cfgprof
