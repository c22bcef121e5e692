#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/profile/doubt.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"
#include "output/text/listings.h"
#include "output/text/text_table.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kContextLines = 2;
constexpr std::size_t kMaxConditions = 6;
/// A jump's probability is not shown if its interval is wider than this, since it would mislead.
constexpr double kMaxIntervalWidth = 0.5;
/// A line with this share of the function's time is always shown, even if it is in another file.
constexpr double kNotableTimeShare = 0.01;

using FileAndLine = std::pair<std::uint32_t, std::uint32_t>;

/// A sample in inlined code also counts for the line of each call that was inlined.
std::map<FileAndLine, std::uint64_t> samples_by_line(const FunctionProfile& function,
                                                     const std::map<ElfAddress, std::uint64_t>& samples) {
  std::map<FileAndLine, std::uint64_t> lines;
  for (std::size_t i = 0; i < function.cfg.instructions.size(); ++i) {
    const auto found = samples.find(function.cfg.instructions[i].address);
    if (found == samples.end()) continue;
    std::set<FileAndLine> places;
    for (const SourcePosition* at = function.source.innermost(i); at != nullptr; at = function.source.caller_of(*at)) {
      places.insert({at->file, at->line});
    }
    for (const FileAndLine& place : places) lines[place] += found->second;
  }
  return lines;
}

std::string line_count_text(const SourceLine& line) {
  return line.count ? count_text({*line.count, line.count_interval}) : "";
}

/// Writes a function's source lines, with their counts and the probabilities of their jumps.
class SourceListing {
 public:
  SourceListing(const FunctionProfile& function, const std::map<ElfAddress, std::uint64_t>& samples,
                const ViewOptions& options)
      : function_(function),
        options_(options),
        paint_(options.colour),
        heat_(function, options.heat),
        folding_(fold_cold_blocks(function, options.max_blocks)),
        samples_(samples_by_line(function, samples)),
        total_samples_(totals_of(function).samples) {
    for (std::size_t index = 0; index < function.blocks.size(); ++index) {
      const Block& block = function.cfg.blocks[index];
      if (!folding_.shows(block_id(index))) continue;
      for (std::size_t i = 0; i < block.instruction_count; ++i) {
        const SourcePosition* at = function.source.innermost(block.first_instruction + i);
        for (; at != nullptr; at = function.source.caller_of(*at)) shown_.insert({at->file, at->line});
      }
    }
    if (total_samples_ == 0) return;
    // Inlined library code would otherwise bury the function's own.
    for (const SourceLine& line : function.lines) {
      if (static_cast<double>(samples_of(line)) >= kNotableTimeShare * static_cast<double>(total_samples_)) {
        shown_.insert({line.file, line.number});
      } else if (line.file != function.lines.front().file && known_conditions(line).empty()) {
        shown_.erase({line.file, line.number});
      }
    }
  }

  std::string write(const ProfileContext& context) && {
    text_ = paint_.bold(brief_name(function_.cfg.name, 2 * kBriefNameColumns)) + '\n';
    for (const std::string& line : short_summary_lines(context, function_)) text_ += line + '\n';
    for (const SourceLine& line : function_.lines) {
      if (is_shown(line)) count_columns_ = std::max(count_columns_, width_of(line_count_text(line)));
    }
    text_ += '\n' + paint_.bold(numbers(context.measure.is_time() ? "Time" : "Events", "Count") + "Heat  Line") + '\n';
    const SourceLine* previous = nullptr;
    for (const SourceLine& line : function_.lines) {
      if (!is_shown(line)) continue;
      if (previous == nullptr || previous->file != line.file) {
        write_file_heading(line, previous == nullptr);
      } else if (line.text && line.number > previous->number + 1) {
        text_ += numbers("", "") + paint_.dim(fmt::format("{:>10}", "…")) + '\n';
      }
      write_line(line);
      previous = &line;
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::uint64_t samples_of(const SourceLine& line) const {
    const auto found = samples_.find({line.file, line.number});
    return found == samples_.end() ? 0 : found->second;
  }

  [[nodiscard]] std::string numbers(std::string_view time, std::string_view count) const {
    return (total_samples_ == 0 ? "" : fmt::format("{:>6} ", time)) + fmt::format("{:>{}} ", count, count_columns_);
  }

  /// The line's conditional jumps whose probability is known, hottest first. A static estimate lists them all.
  [[nodiscard]] std::vector<BlockId> known_conditions(const SourceLine& line) const {
    std::vector<BlockId> conditions = line.conditions;
    std::erase_if(conditions, [&](BlockId id) {
      const Block& block = function_.cfg.block(id);
      if (block.edge_count == 0) return true;
      const EdgeProfile& taken = function_.edges[block.first_edge];
      const Interval interval = taken.interval.value_or(Interval{});
      return total_samples_ > 0 && (taken.origin == Origin::Static || interval.high - interval.low > kMaxIntervalWidth);
    });
    std::ranges::stable_sort(conditions, std::greater(),
                             [&](BlockId id) { return function_.blocks[index_of(id)].count; });
    return conditions;
  }

  [[nodiscard]] bool is_shown(const SourceLine& line) const {
    const std::uint32_t reach = line.text ? kContextLines : 0;
    const auto near = shown_.lower_bound({line.file, std::max(line.number, reach + 1) - reach});
    return near != shown_.end() && near->first == line.file && near->second <= std::uint64_t{line.number} + reach;
  }

  [[nodiscard]] std::string fitted(const std::string& text) const {
    const std::size_t margin = 12 + numbers("", "").size();
    return options_.columns > 2 * margin ? shortened(text, options_.columns - margin) : text;
  }

  void write_file_heading(const SourceLine& line, bool is_first) {
    text_ += (is_first ? "" : "\n") + paint_.bold(printable(function_.source.files[line.file]));
    text_ += line.text ? "\n" : " (not found; --source-dir names a folder to look in)\n";
  }

  void write_line(const SourceLine& line) {
    const std::uint64_t samples = samples_of(line);
    const std::string text = fitted(printable(line.text.value_or("")));
    text_ += fmt::format("{}{:4}{:>6}{}{}\n",
                         numbers(samples > 0 ? sample_share_text(samples, total_samples_) : "", line_count_text(line)),
                         line.count ? paint_.heat_cell(heat_.step(*line.count)) : "", line.number,
                         text.empty() ? "" : "  ", line.count ? text : paint_.dim(text));

    const std::vector<BlockId> conditions = known_conditions(line);
    const std::size_t indent = std::min(text.find_first_not_of(' '), text.size());
    const auto write_note = [&](const std::string& note) {
      text_ +=
          fmt::format("{}{:12}{}\n", numbers("", ""), "", paint_.dim(fitted(std::string(indent, ' ') + "↳ " + note)));
    };
    for (const BlockId id : std::span(conditions).first(std::min(conditions.size(), kMaxConditions))) {
      write_note(condition_text(id));
    }
    if (conditions.size() > kMaxConditions)
      write_note(counted(conditions.size() - kMaxConditions, "less frequent jump"));
  }

  [[nodiscard]] std::string condition_text(BlockId id) const {
    const Block& block = function_.cfg.block(id);
    const EdgeProfile& taken = function_.edges[block.first_edge];
    const std::string if_taken = way_text(function_, block.first_edge);
    const std::string otherwise = block.edge_count > 1 ? way_text(function_, block.first_edge + 1) : "";
    return fmt::format("{} ×{}: taken {} to {}{}; {}", block_name(id),
                       count_text(Count::of(function_.blocks[index_of(id)])),
                       probability_text(taken.probability, taken.interval), if_taken,
                       otherwise.empty() ? "" : ", else " + otherwise, edge_evidence(taken));
  }

  const FunctionProfile& function_;
  const ViewOptions& options_;
  Painter paint_;
  HeatMeter heat_;
  Folding folding_;
  std::map<FileAndLine, std::uint64_t> samples_;
  std::uint64_t total_samples_;
  std::set<FileAndLine> shown_;
  std::size_t count_columns_ = kPlainCountColumns;
  std::string text_;
};

}  // namespace

std::string source_text(const ProfileContext& context, const FunctionProfile& function,
                        const std::map<ElfAddress, std::uint64_t>& samples, const ViewOptions& options) {
  return SourceListing(function, samples, options).write(context);
}

}  // namespace cfgprof
