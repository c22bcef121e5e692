#include "analysis/amend/patches.h"

#include <algorithm>
#include <iterator>
#include <map>

namespace cfgprof {
namespace {

/// Branch hardware loses and garbles some records, so a contradiction must recur. A look-ahead trace is exact.
constexpr std::uint64_t kMinContradictingRecords = 10;
constexpr double kMinContradictingShare = 0.02;
/// Garbled records scatter, whereas a patch has one target at a time.
constexpr double kMinShareOfNewTarget = 2.0 / 3;
/// Records that hold less of a function's calls have lost them, or were filtered.
constexpr double kMinShareOfCallsRecorded = 0.25;
/// No call instruction that is written over other code is longer.
constexpr std::uint64_t kMaxPatchedCallBytes = 7;
/// A branch out of the function is a call, not a jump, if this share of its executions come back to the code after it.
constexpr double kMinReturningShare = 0.25;

bool has_fixed_target(InstructionKind kind) {
  return kind == InstructionKind::Call || kind == InstructionKind::Jump || kind == InstructionKind::ConditionalJump;
}

/// Whether a branch from such an instruction to anywhere agrees with the file.
bool may_go_anywhere(InstructionKind kind) {
  using enum InstructionKind;
  return kind == IndirectCall || kind == IndirectJump || kind == Return || kind == System || kind == Trap;
}

/// Compares the traces through one function with its instructions.
class PatchFinder {
 public:
  PatchFinder(const Program& program, const Cfg& cfg, const ModuleEvidence& evidence)
      : program_(program),
        cfg_(cfg),
        evidence_(evidence),
        is_exact_(evidence.tracing_source().kind == SourceKind::Lookahead) {}

  [[nodiscard]] std::vector<CodePatch> find() const {
    const std::map<ElfAddress, Tally> crossings = impossible_crossings();
    std::vector<CodePatch> patches;
    for (const Instruction& instruction : cfg_.instructions) {
      const auto crossed = crossings.find(instruction.address);
      if (is_contradicted(instruction, crossed != crossings.end() ? crossed->second : Tally{}))
        patches.push_back(patch_of(instruction));
    }
    return patches;
  }

 private:
  [[nodiscard]] std::span<const TakenBranch> branches_from(const Instruction& instruction) const {
    return evidence_.branches_in({instruction.address, instruction.address + 1});
  }

  /// The ranges that ran through each call and unconditional jump.
  [[nodiscard]] std::map<ElfAddress, Tally> impossible_crossings() const {
    std::vector<Instruction> barriers;
    std::ranges::copy_if(cfg_.instructions, std::back_inserter(barriers),
                         [](const Instruction& instruction) { return always_branches(instruction.kind); });
    std::map<ElfAddress, Tally> crossings;
    for (const Block& block : cfg_.blocks) {
      for (const StraightRun& run : evidence_.runs_in(block.range)) {
        const auto first = std::ranges::lower_bound(barriers, run.at, {}, &Instruction::address);
        const std::span<const Instruction> crossed(
            first, std::ranges::lower_bound(first, barriers.end(), run.last, {}, &Instruction::address));
        // Patchers leave returns and indirect jumps alone, so a range across one comes from a lost record.
        const auto is_patchable = [](const Instruction& each) {
          return is_call(each.kind) || each.kind == InstructionKind::Jump;
        };
        if (!std::ranges::all_of(crossed, is_patchable)) continue;
        for (const Instruction& instruction : crossed) crossings[instruction.address] += run.tally;
      }
    }
    if (!is_exact_ && !has_records_of_calls(crossings)) {
      for (const Call& call : cfg_.calls) crossings.erase(call.at);
    }
    return crossings;
  }

  [[nodiscard]] bool has_records_of_calls(const std::map<ElfAddress, Tally>& crossings) const {
    double recorded = 0;
    double crossed = 0;
    for (const Call& call : cfg_.calls) {
      for (const TakenBranch& branch : evidence_.branches_in({call.at, call.at + 1})) {
        if (!call.target || branch.to == call.target) recorded += branch.tally.weight;
      }
      if (const auto found = crossings.find(call.at); found != crossings.end()) crossed += found->second.weight;
    }
    return recorded >= kMinShareOfCallsRecorded * (recorded + crossed);
  }

  /// The executions that went on from the instruction to the next without a branch.
  [[nodiscard]] double passes_through(const Instruction& instruction) const {
    double executions = 0;
    for (const Block& block : cfg_.blocks) {
      for (const StraightRun& run : evidence_.runs_in(block.range)) {
        if (run.at <= instruction.address && instruction.address < run.last) executions += run.tally.weight;
      }
    }
    return executions;
  }

  [[nodiscard]] bool is_contradicted(const Instruction& instruction, Tally contradictions) const {
    const std::span<const TakenBranch> branches = branches_from(instruction);
    if (branches.empty() && contradictions.count == 0) return false;
    const std::optional<ElfAddress> own_target = program_.destination_of(instruction.address).address;
    if (own_target == instruction.end()) contradictions = {};  // taking such a jump is the same as running through it
    const std::optional<DecodedInstruction> decoded = program_.decode_at(instruction.address);
    const bool may_leave = decoded && program_.has_lost_target(*decoded);
    double taken = 0;
    std::map<std::optional<ElfAddress>, double> new_targets;
    double to_commonest = contradictions.weight;
    for (const TakenBranch& branch : branches) {
      taken += branch.tally.weight;
      // Hardware records an interrupt as a branch into another module.
      const bool is_foreign = branch.to ? branch.to != own_target : is_exact_;
      if (!is_foreign || may_go_anywhere(instruction.kind)) continue;
      if (may_leave && (!branch.to || program_.function_at(*branch.to) != program_.function_at(cfg_.address))) continue;
      contradictions += branch.tally;
      new_targets[branch.to] += branch.tally.weight;
      to_commonest = std::max(to_commonest, new_targets[branch.to]);
    }
    if (!is_exact_ && to_commonest < kMinShareOfNewTarget * contradictions.weight) return false;
    return contradictions.traces >= (is_exact_ ? 1 : kMinContradictingRecords) &&
           contradictions.weight >= kMinContradictingShare * (taken + passes_through(instruction));
  }

  /// The executions that arrived at the address other than by one of the function's own branches.
  [[nodiscard]] double arrivals_from_outside(ElfAddress address) const {
    double executions = 0;
    for (const StraightRun& run : evidence_.runs_in({address, address + 1})) executions += run.tally.weight;
    for (const Block& block : cfg_.blocks) {
      for (const TakenBranch& branch : evidence_.branches_in(block.range)) {
        if (branch.to == address) executions -= branch.tally.weight;
      }
    }
    return executions;
  }

  /// Where the instruction returns to, if it is a call that ran `taken` times.
  [[nodiscard]] std::optional<ElfAddress> return_address_of(const Instruction& instruction, double taken) const {
    if (is_call(instruction.kind)) return instruction.end();
    for (ElfAddress end = instruction.end(); end - instruction.address <= kMaxPatchedCallBytes; end = end + 1) {
      if (program_.function_at(end) != program_.function_at(instruction.address)) break;  // those are calls of it
      if (arrivals_from_outside(end) >= kMinReturningShare * taken) return end;
    }
    return std::nullopt;
  }

  [[nodiscard]] CodePatch patch_of(const Instruction& instruction) const {
    CodePatch patch{.range = {instruction.address, instruction.end()}, .taken_share = 0};
    std::map<std::optional<ElfAddress>, double> targets;
    double taken = 0;
    for (const TakenBranch& branch : branches_from(instruction)) {
      targets[branch.to] += branch.tally.weight;
      taken += branch.tally.weight;
    }
    if (targets.empty()) return patch;

    const double passes = passes_through(instruction);
    patch.taken_share = taken / (taken + passes);
    const std::optional<ElfAddress> commonest =
        std::ranges::max_element(targets, {}, [](const auto& target) { return target.second; })->first;
    const bool is_direct = commonest && targets.size() == 1;
    const bool stays_inside = commonest && commonest != cfg_.address &&
                              program_.function_at(*commonest) == program_.function_at(cfg_.address);
    if (const std::optional<ElfAddress> end = stays_inside ? std::nullopt : return_address_of(instruction, taken)) {
      patch.range.end = *end;
      patch.kind = is_direct ? InstructionKind::Call : InstructionKind::IndirectCall;
    } else if (commonest && (passes > 0 || instruction.kind == InstructionKind::ConditionalJump)) {
      patch.kind = InstructionKind::ConditionalJump;
    } else {
      patch.kind = is_direct ? InstructionKind::Jump : InstructionKind::IndirectJump;
    }
    if (has_fixed_target(patch.kind)) patch.target = commonest;
    return patch;
  }

  const Program& program_;
  const Cfg& cfg_;
  const ModuleEvidence& evidence_;
  bool is_exact_;
};

}  // namespace

std::vector<CodePatch> find_patches(const Program& program, const Cfg& cfg, const ModuleEvidence& evidence) {
  return PatchFinder(program, cfg, evidence).find();
}

}  // namespace cfgprof
