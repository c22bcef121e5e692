#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "model/profile/doubt.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"
#include "output/text/listings.h"
#include "output/text/text_table.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxBlockLines = 64;
constexpr std::size_t kMaxEdgeLines = 12;
constexpr std::size_t kMaxLoopBars = 6;
constexpr std::size_t kMinTextColumns = 20;
constexpr std::size_t kMaxNamedBlocks = 5;
constexpr std::size_t kMaxTargetLines = 5;

enum class Emphasis : std::uint8_t { Plain, Bold, Dim };

/// The columns to the left of a line's text.
struct Margin {
  std::string samples;
  std::string count;
  std::optional<unsigned> heat;
  bool shows_heat_number = false;
  std::size_t loop_depth = 0;
  bool opens_loop = false;

  /// The margin of the block's lines after the first.
  [[nodiscard]] Margin continued() const { return {.heat = heat, .loop_depth = loop_depth}; }
};

/// Writes a function's blocks in address order, each with its instructions and its edges.
class Listing {
 public:
  Listing(const FunctionProfile& function, const ViewOptions& options)
      : function_(function),
        options_(options),
        paint_(options.colour),
        heat_(function, options.heat),
        folding_(fold_cold_blocks(function, options.max_blocks)),
        totals_(totals_of(function)) {
    for (std::size_t i = 0; i < function.blocks.size(); ++i) {
      if (!folding_.shows(block_id(i))) continue;
      loop_bars_ = std::max(loop_bars_, loop_margin(block_id(i)).loop_depth);
      count_columns_ = std::max(count_columns_, width_of(count_text(Count::of(function.blocks[i]))));
    }
  }

  std::string write(const ProfileContext& context) && {
    module_ = context.binary;
    const bool is_time = context.measure.is_time();
    text_ = paint_.bold(brief_name(function_.cfg.name, 2 * kBriefNameColumns)) + '\n';
    for (const std::string& line : summary_lines(context, function_, folded_totals(function_, folding_)))
      text_ += line + '\n';
    text_ += most_sampled_line(is_time) + findings_section() + '\n' +
             paint_.bold(numbers(is_time ? "Time" : "Events", "Count") + " Heat") + '\n';

    BlockTotals folded;
    for (std::size_t i = 0; i < function_.blocks.size(); ++i) {
      if (folding_.shows(block_id(i))) {
        write_fold(std::exchange(folded, {}), i);
        write_block(block_id(i));
      } else {
        folded.add(function_.blocks[i]);
      }
    }
    write_fold(folded, function_.blocks.size());
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string time_share(std::uint64_t samples) const {
    return samples == 0 ? "" : sample_share_text(samples, totals_.samples);
  }

  [[nodiscard]] std::string most_sampled_line(bool is_time) const {
    std::vector<std::size_t> blocks(function_.blocks.size());
    std::iota(blocks.begin(), blocks.end(), 0);
    const auto samples = [&](std::size_t block) { return function_.blocks[block].samples; };
    std::erase_if(blocks, [&](std::size_t block) { return samples(block) == 0; });
    std::ranges::stable_sort(blocks, std::greater{}, samples);
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < std::min(blocks.size(), kMaxNamedBlocks); ++i) {
      parts.push_back(block_name(block_id(blocks[i])) + ' ' + time_share(samples(blocks[i])));
    }
    return parts.empty() ? "" : (is_time ? "Most time: " : "Most events: ") + joined(parts, ", ") + '\n';
  }

  [[nodiscard]] std::string findings_section() const {
    std::string lines;
    for (const Finding& finding : function_.findings) {
      lines += finding_lines(finding, fmt::format("{} at {}", block_name(finding.block), finding_place_text(finding)));
    }
    return lines.empty() ? ""
                         : '\n' + paint_.bold("Findings") + ", by their share of all the time at stake" + '\n' + lines;
  }

  [[nodiscard]] Margin loop_margin(BlockId block) const {
    const std::optional<LoopId> id = function_.loops.loop_of(block);
    if (!id) return {};
    const Loop& loop = function_.loops.loops[index_of(*id)];
    return {.loop_depth = std::min<std::size_t>(loop.depth, kMaxLoopBars), .opens_loop = loop.header == block};
  }

  [[nodiscard]] std::string numbers(std::string_view samples, std::string_view count) const {
    return (totals_.samples > 0 ? fmt::format("{:>6} ", samples) : "") + fmt::format("{:>{}}", count, count_columns_);
  }

  void write_line(const Margin& margin, std::string_view text, Emphasis emphasis = Emphasis::Plain) {
    const std::string left = numbers(margin.samples, margin.count) + ' ';
    const std::string heat = margin.heat && margin.shows_heat_number ? fmt::format("{:>3} ", *margin.heat) : "    ";
    std::string bars = " ";
    for (std::size_t depth = 1; depth <= margin.loop_depth; ++depth) {
      bars += margin.opens_loop && depth == margin.loop_depth ? "┌" : "│";
    }
    bars = padded(bars, loop_bars_ == 0 ? 1 : loop_bars_ + 2);

    const std::size_t used = width_of(left) + heat.size() + width_of(bars);
    std::string fitted(text);
    if (options_.columns > 0)
      fitted = shortened(text, std::max<std::size_t>(options_.columns, used + kMinTextColumns) - used);
    if (emphasis == Emphasis::Bold) fitted = paint_.bold(fitted);
    if (emphasis == Emphasis::Dim) fitted = paint_.dim(fitted);
    text_ += left + (margin.heat ? paint_.on_heat(*margin.heat, heat) : heat) + bars + fitted + '\n';
  }

  void write_fold(const BlockTotals& folded, std::size_t end) {
    if (folded.blocks == 0) return;
    const std::string first = block_name(block_id(end - folded.blocks));
    const std::string names = folded.blocks == 1 ? first : first + " to " + block_name(block_id(end - 1));
    const auto cold = std::ranges::count_if(std::span(function_.cfg.blocks).subspan(end - folded.blocks, folded.blocks),
                                            &Block::in_cold_part);
    const std::string cold_part = cold == 0 ? "" : fmt::format(", {} in the cold part", grouped(cold));
    write_line({.samples = time_share(folded.samples)},
               fmt::format("… {} folded ({}){}", counted(folded.blocks, "block"), names, cold_part), Emphasis::Dim);
  }

  void write_block(BlockId id) {
    const BlockProfile& block = function_.blocks[index_of(id)];
    Margin margin = loop_margin(id);
    margin.samples = time_share(block.samples);
    margin.count = count_text(Count::of(block));
    margin.heat = heat_.step(block.count);
    margin.shows_heat_number = true;

    const std::array<std::string, 2> roles{block_roles(function_, id), block.infrequent ? "infrequent" : ""};
    const std::array<std::string, 2> heading{block_name(id) + ':', joined(roles, ", ")};
    write_line(margin, joined(heading, " "), Emphasis::Bold);

    const std::size_t digits = fmt::formatted_size("{:x}", function_.cfg.shown(function_.cfg.blocks.back().range.end));
    std::string source;
    for (const ListingLine& line : block_listing(function_, id, kMaxBlockLines)) {
      if (std::string here = source_at(line.address); !here.empty() && here != source) {
        source = std::move(here);
        write_line(margin.continued(), "  ; " + source, Emphasis::Dim);
      }
      const std::string address = line.address ? fmt::format("{:x}", function_.cfg.shown(*line.address)) : "";
      write_line(margin.continued(), fmt::format("  {:>{}}  {}", address, digits, line.text),
                 block.infrequent ? Emphasis::Dim : Emphasis::Plain);
      if (line.address) write_targets(*line.address, margin.continued(), digits);
    }
    write_edges(id, margin.continued());
  }

  [[nodiscard]] std::string source_at(std::optional<ElfAddress> address) const {
    if (!address || function_.source.empty()) return {};
    const std::vector<Instruction>& code = function_.cfg.instructions;
    const auto instruction = std::ranges::lower_bound(code, *address, {}, &Instruction::address);
    const SourcePosition* at = line_position(function_.source, instruction - code.begin());
    if (at == nullptr) return {};
    const std::string inlining = inlining_text(function_.source, *at);
    const std::array<std::string, 3> parts{place_text(function_.source, *at), line_text(function_, *at),
                                           inlining.empty() ? "" : '(' + inlining + ')'};
    return joined(parts, "  ");
  }

  void write_targets(ElfAddress address, const Margin& margin, std::size_t indent) {
    const auto call = std::ranges::lower_bound(function_.calls, address, {}, &CallProfile::at);
    if (call == function_.calls.end() || call->at != address || !call->is_indirect) return;
    const std::span<const CallTarget> targets = call->targets;
    const std::size_t shown = std::min(targets.size(), kMaxTargetLines);
    for (const CallTarget& target : targets.first(shown)) {
      write_line(margin, fmt::format("  {:{}}  ↳ {:>6}  {}, seen {}×", "", indent,
                                     probability_text(target.share, target.share_interval),
                                     callee_text(target.function, module_), rounded(target.observed)));
    }
    double rest = 0;
    for (const CallTarget& target : targets.subspan(shown)) rest += target.share;
    if (shown == targets.size()) return;
    write_line(
        margin,
        fmt::format("  {:{}}  ↳ {:>6}  {}", "", indent, percent(rest), counted(targets.size() - shown, "more target")),
        Emphasis::Dim);
  }

  void write_edges(BlockId id, const Margin& margin) {
    const Block& block = function_.cfg.block(id);
    std::vector<std::size_t> edges(block.edge_count);
    std::iota(edges.begin(), edges.end(), block.first_edge);
    const auto probability = [&](std::size_t edge) { return function_.edges[edge].probability; };
    if (edges.size() > 2) std::ranges::stable_sort(edges, std::greater{}, probability);

    // A wide switch lists only the edges that are taken often enough to matter.
    constexpr double kNotableProbability = 0.01;
    std::size_t folded = 0;
    double folded_probability = 0;
    for (const std::size_t edge : edges) {
      if (edges.size() <= kMaxEdgeLines || probability(edge) >= kNotableProbability) {
        write_line(margin, edge_line(edge),
                   function_.blocks[index_of(id)].infrequent ? Emphasis::Dim : Emphasis::Plain);
      } else {
        ++folded;
        folded_probability += probability(edge);
      }
    }
    if (folded > 0) {
      write_line(margin, fmt::format("  → {:>6}  {} folded", percent(folded_probability), counted(folded, "edge")),
                 Emphasis::Dim);
    }
  }

  [[nodiscard]] std::string edge_line(std::size_t index) const {
    constexpr std::size_t kRouteColumns = 19;
    constexpr std::size_t kTargetColumns = 40;
    const Edge& edge = function_.cfg.edges[index];
    const EdgeProfile& profile = function_.edges[index];
    const std::string weight =
        edge_label(options_.edge_labels, Count::of(profile), profile.probability, doubt_of(profile));
    const std::string target = target_name(function_, index);
    std::string route =
        fmt::format("{} {}", name_of(edge.kind), options_.columns > 0 ? shortened(target, kTargetColumns) : target);
    if (const std::string cases = cases_text(edge); !cases.empty()) route += fmt::format(" ({})", cases);
    const bool goes_back = edge.to && *edge.to <= edge.from;
    return fmt::format("  {} {:>6}  {} {}", goes_back ? "↑" : "→", weight, padded(route, kRouteColumns),
                       edge_evidence(profile));
  }

  const FunctionProfile& function_;
  const ViewOptions& options_;
  Painter paint_;
  HeatMeter heat_;
  Folding folding_;
  BlockTotals totals_;
  Module module_;
  std::size_t loop_bars_ = 0;
  std::size_t count_columns_ = kPlainCountColumns;
  std::string text_;
};

}  // namespace

std::string cfg_text(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options) {
  return Listing(function, options).write(context);
}

}  // namespace cfgprof
