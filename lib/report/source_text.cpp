#include "report/source_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/text.h"
#include "report/captions.h"
#include "report/source_captions.h"
#include "report/text_table.h"
#include "report/wording.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kLinesAround = 2;
constexpr std::size_t kMaxConditions = 6;

class SourceListing {
 public:
  SourceListing(const FunctionProfile& function, const ViewOptions& options)
      : function_(function),
        options_(options),
        paint_(options.colour),
        heat_(function, options.heat),
        folding_(fold_cold_blocks(function, options.max_blocks)) {
    for (std::size_t index = 0; index < function.blocks.size(); ++index) {
      const Block& block = function.cfg.blocks[index];
      if (!folding_.shows(block_id(index))) continue;
      for (std::size_t i = 0; i < block.instruction_count; ++i) {
        const SourcePosition* at = function.source.innermost(block.first_instruction + i);
        for (; at != nullptr; at = function.source.caller_of(*at)) shown_.insert({at->file, at->line});
      }
    }
  }

  std::string write(const ProfileContext& context) && {
    text_ = paint_.bold(printable(function_.cfg.name)) + '\n';
    for (const std::string& line : summary_lines(context, function_, folding_)) text_ += line + '\n';
    text_ += '\n' + paint_.bold("Count Heat  Line") + '\n';
    const SourceLine* previous = nullptr;
    for (const SourceLine& line : function_.lines) {
      if (!is_shown(line)) continue;
      if (previous == nullptr || previous->file != line.file) {
        write_file_heading(line, previous == nullptr);
      } else if (line.text && line.number > previous->number + 1) {
        text_ += paint_.dim(fmt::format("{:>16}", "…")) + '\n';
      }
      write_line(line);
      previous = &line;
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] bool is_shown(const SourceLine& line) const {
    const std::uint32_t reach = line.text ? kLinesAround : 0;
    const auto near = shown_.lower_bound({line.file, std::max(line.number, reach + 1) - reach});
    return near != shown_.end() && near->first == line.file && near->second <= std::uint64_t{line.number} + reach;
  }

  [[nodiscard]] std::string fitted(const std::string& text) const {
    constexpr unsigned kMarginColumns = 18;
    return options_.columns > 2 * kMarginColumns ? shortened(text, options_.columns - kMarginColumns) : text;
  }

  void write_file_heading(const SourceLine& line, bool is_first) {
    text_ += (is_first ? "" : "\n") + paint_.bold(printable(function_.source.files[line.file]));
    text_ += line.text ? "\n" : " (not found; --source-dir names a folder to look in)\n";
  }

  void write_line(const SourceLine& line) {
    std::string margin(10, ' ');
    if (line.count) {
      const unsigned step = heat_.step(*line.count);
      margin = fmt::format("{:>5} {}", rounded(line.count->value()),
                           paint_.on(heat_colour(step), fmt::format("{:>3} ", step)));
    }
    const std::string text = fitted(printable(line.text.value_or("")));
    text_ += fmt::format("{}{:>6}{}{}\n", margin, line.number, text.empty() ? "" : "  ",
                         line.count ? text : paint_.dim(text));

    std::vector<BlockId> conditions = line.conditions;
    std::ranges::stable_sort(conditions, std::greater(),
                             [&](BlockId id) { return function_.blocks[index_of(id)].count; });
    const std::size_t indent = std::min(text.find_first_not_of(' '), text.size());
    const auto write_note = [&](const std::string& note) {
      text_ += fmt::format("{:18}{}\n", "", paint_.dim(fitted(std::string(indent, ' ') + "↳ " + note)));
    };
    for (const BlockId id : std::span(conditions).first(std::min(conditions.size(), kMaxConditions))) {
      write_note(condition_text(id, line));
    }
    if (conditions.size() > kMaxConditions) write_note(counted(conditions.size() - kMaxConditions, "colder jump"));
  }

  /// The compiler may have reversed the condition, so each way is named by the first other line that it runs.
  [[nodiscard]] std::string way_text(std::size_t edge, const SourceLine& from) const {
    const std::optional<BlockId> to = function_.cfg.edges[edge].to;
    if (!to) return target_name(function_, edge);
    const Block& block = function_.cfg.block(*to);
    bool has_lines = false;
    for (std::size_t i = 0; i < block.instruction_count; ++i) {
      const SourcePosition* at = line_position(function_.source, block.first_instruction + i);
      if (at == nullptr) continue;
      has_lines = true;
      if (at->file != from.file) return place_text(function_.source, *at);
      if (at->line != from.number) return fmt::format("line {}", at->line);
    }
    return has_lines ? "this line" : block_name(*to);
  }

  [[nodiscard]] std::string condition_text(BlockId id, const SourceLine& line) const {
    const Block& block = function_.cfg.block(id);
    if (block.edge_count == 0) return block_name(id);
    const EdgeProfile& taken = function_.edges[block.first_edge];
    return fmt::format(
        "{} ×{}: taken {} to {}{}; {}", block_name(id), rounded(function_.blocks[index_of(id)].count.value()),
        percent(taken.probability), way_text(block.first_edge, line),
        block.edge_count > 1 ? ", else " + way_text(block.first_edge + 1, line) : "", edge_evidence(taken));
  }

  const FunctionProfile& function_;
  const ViewOptions& options_;
  Painter paint_;
  HeatMeter heat_;
  Folding folding_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> shown_;  // the files and lines of the blocks that are not folded
  std::string text_;
};

}  // namespace

std::string source_text(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options) {
  return SourceListing(function, options).write(context);
}

}  // namespace cfgprof
