#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/code/build_names.h"
#include "model/profile/count.h"
#include "model/profile/profile.h"
#include "output/shared/folding.h"
#include "output/shared/view_options.h"

namespace cfgprof {

// The captions that all views of a function share. Every string is printable.

/// The lines under a function's name: its binary, its size, what its counts are, and what was folded.
std::vector<std::string> summary_lines(const ProfileContext& context, const FunctionProfile& function,
                                       const BlockTotals& folded = {});

/// A shorter summary: where the function is, its samples, and what its counts are.
std::vector<std::string> short_summary_lines(const ProfileContext& context, const FunctionProfile& function);

/// An instruction's text, with the name in its `<label>` shortened by `brief_name`.
std::string brief_instruction(std::string_view text);

/// Blocks are numbered by address: B0, B1, ...
std::string block_name(BlockId block);

/// A block's special roles, as "entry, loop 1 header". Empty if it has none.
std::string block_roles(const FunctionProfile& function, BlockId block);

/// Where an edge leads: a block's name, another function, or "unknown target".
std::string target_name(const FunctionProfile& function, std::size_t edge);

/// As "case 7", "case 7 and 2 more" or, if the values are unknown, "3 cases". Empty if there is nothing to say.
std::string cases_text(const Edge& edge);

/// The interval by which to word an edge's probability. One that was inferred without an interval may be anything.
std::optional<Interval> doubt_of(const EdgeProfile& edge);

/// An edge's probability, or its count as "W:1234".
std::string edge_label(EdgeLabels labels, const Count& count, double probability, const std::optional<Interval>& doubt);

/// What an edge's probability rests on, as "measured 70.0–80.0%, seen 731×".
std::string edge_evidence(const EdgeProfile& edge);

/// A line of a block's disassembly.
struct ListingLine {
  std::optional<ElfAddress> address;  // absent on the line that stands for those left out
  std::string text;
};

/// A block's instructions, with the middle left out if there are more than `max_lines`.
std::vector<ListingLine> block_listing(const FunctionProfile& function, BlockId block, std::size_t max_lines);

// The captions for source lines, calls and findings.

/// An instruction's innermost position that has a line; null if there is none.
const SourcePosition* line_position(const SourceMap& source, std::size_t instruction);

/// As "list.h:40".
std::string place_text(const SourceMap& source, const SourcePosition& position);

/// The place of the block's last instruction; empty if it has no line.
std::string jump_place_text(const FunctionProfile& function, BlockId block);

/// Names where an edge leads by the first other line that runs there, as "line 12", or else as `target_name` does.
/// "Taken" would say little, since the compiler may have reversed the condition.
std::string way_text(const FunctionProfile& function, std::size_t edge);

/// As "in push, inlined at main.c:12", where main.c:12 is in the outermost function. Empty if the code was not inlined.
std::string inlining_text(const SourceMap& source, const SourcePosition& position);

/// The text of the line, without its indent; empty if it is not known.
std::string line_text(const FunctionProfile& function, const SourcePosition& position);

/// A function's name, followed by its module's if that is not `current_module`.
std::string callee_text(const FunctionName& function, const Module& current_module, const BuildNames& names = {});

/// As "list.h:40", or its address if it has no line.
std::string finding_place_text(const Finding& finding);

/// As "12%". A stake is an estimate, so it has no decimals.
std::string stake_text(const Finding& finding);

/// Two indented lines: what is at stake at `place` and why, and what to try.
std::string finding_lines(const Finding& finding, std::string_view place);

/// As "120 trips" or "≥870 trips". Empty if the loop's were not measured.
std::string loop_trips_text(const FunctionProfile& function, LoopId loop);

}  // namespace cfgprof
