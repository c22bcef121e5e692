#include "analysis/recover/functions/gap_splitter.h"

#include <algorithm>

namespace cfgprof {
namespace {

/// Straight-line code, up to and including a call, an unconditional jump or a return.
struct Run {
  ElfRange range;
  bool falls_through = false;  // it ends in a call
  bool ends_in_switch = false;
  bool has_prologue = false;
  bool is_called = false;
  bool continues_function = false;
};

struct RunJump {
  std::size_t from = 0;  // a run
  ElfAddress to{};
  bool conditional = false;
};

/// Splits a gap into functions. It cuts the gap into runs, and then joins the runs that jumps connect, but never across
/// the target of a call.
class GapSplitter {
 public:
  GapSplitter(const Isa& isa, CodeView code, const IsCalled& is_called)
      : isa_(isa), code_(code), is_called_(is_called) {}

  std::vector<ElfRange> split(bool starts_function) {
    for (std::size_t offset = 0; offset < code_.bytes.size();)
      offset = read_run(offset, starts_function && offset == 0);
    mark_called_runs();
    join([](const RunJump& jump, const Run& target) { return jump.conditional || jump.to != target.range.start; });
    join_neighbours();
    // A jump back to the start of a function is a tail call.
    join([&](const RunJump& jump, const Run& target) {
      return target.continues_function || (jump.to > runs_[jump.from].range.start && !starts_function_at(target));
    });
    std::vector<ElfRange> functions;
    for (const Run& run : runs_) {
      if (run.continues_function) {
        functions.back().end = run.range.end;
      } else {
        functions.push_back(run.range);
      }
    }
    return functions;
  }

 private:
  [[nodiscard]] DecodedInstruction decode_at(std::size_t offset) const {
    return isa_.decode(code_.bytes.subspan(offset), code_.start + offset);
  }

  /// Reads one run, or skips padding or data. Returns the offset after it.
  std::size_t read_run(std::size_t offset, bool is_known_code) {
    const std::size_t step = isa_.traits().min_instruction_bytes;
    const bool is_aligned = raw(code_.start + offset) % step == 0;
    if (!is_known_code && (!is_aligned || (step == 1 && code_.bytes[offset] == 0))) return offset + 1;
    DecodedInstruction last = decode_at(offset);
    if (last.is_padding() && !is_known_code) return offset + last.instruction.length;
    Run run{.range = {last.address(), {}}, .has_prologue = isa_.looks_like_prologue(last)};
    const std::size_t jumps_before = jumps_.size();
    while (true) {
      if (last.is_direct_jump()) jumps_.push_back({runs_.size(), last.target(), last.falls_through()});
      if (last.kind() == InstructionKind::Call) calls_.push_back(last.target());
      offset = last.end() - code_.start;
      if (!last.falls_through() || last.is_call() || offset == code_.bytes.size()) break;
      const DecodedInstruction next = decode_at(offset);
      run.ends_in_switch = isa_.looks_like_switch(last, next);
      last = next;
    }
    run.range.end = last.end();
    run.falls_through = last.falls_through();
    if (last.is_valid() || is_known_code) {
      runs_.push_back(run);
    } else {
      jumps_.resize(jumps_before);
    }
    return offset;
  }

  [[nodiscard]] std::optional<std::size_t> run_holding(ElfAddress address) const {
    // Padding that a jump leads to counts with the run after it.
    const auto run = std::ranges::upper_bound(runs_, address, {}, [](const Run& r) { return r.range.end; });
    if (run == runs_.end() || address < code_.start) return std::nullopt;
    return run - runs_.begin();
  }

  void mark_called_runs() {
    for (const ElfAddress target : calls_) {
      const std::optional<std::size_t> run = run_holding(target);
      if (run && runs_[*run].range.start == target) runs_[*run].is_called = true;
    }
  }

  [[nodiscard]] bool has_aligned_prologue(const Run& run) const {
    return run.has_prologue && raw(run.range.start) % isa_.traits().function_alignment == 0;
  }

  [[nodiscard]] bool starts_function_at(const Run& run) const {
    return run.is_called || has_aligned_prologue(run) || is_called_(run.range.start).value_or(false);
  }

  /// Joins the runs at the ends of each jump that `is_internal` accepts, and all between.
  template <typename IsInternal>
  void join(const IsInternal& is_internal) {
    std::vector<std::size_t> called_so_far(runs_.size());
    std::vector<std::size_t> reach(runs_.size());
    for (std::size_t i = 1; i < runs_.size(); ++i)
      called_so_far[i] = called_so_far[i - 1] + (runs_[i].is_called ? 1 : 0);
    for (const RunJump& jump : jumps_) {
      const std::optional<std::size_t> target = run_holding(jump.to);
      if (!target) continue;
      const auto [first, last] = std::minmax(jump.from, *target);
      if (called_so_far[first] != called_so_far[last] || !is_internal(jump, runs_[*target])) continue;
      reach[first] = std::max(reach[first], last);
    }
    for (std::size_t i = 1; i < runs_.size(); ++i) {
      runs_[i].continues_function |= reach[i - 1] >= i;
      reach[i] = std::max(reach[i], reach[i - 1]);
    }
  }

  /// Joins a run to the one before it if that ends in a call, or if it is a case of a preceding switch.
  void join_neighbours() {
    bool in_switch = false;
    for (std::size_t i = 1; i < runs_.size(); ++i) {
      Run& run = runs_[i];
      in_switch |= runs_[i - 1].ends_in_switch;
      if (!run.continues_function && (runs_[i - 1].falls_through || (in_switch && !run.has_prologue))) {
        const bool is_padded_prologue = run.has_prologue && run.range.start != runs_[i - 1].range.end;
        run.continues_function =
            !run.is_called && !is_padded_prologue && !is_called_(run.range.start).value_or(has_aligned_prologue(run));
      }
      in_switch &= run.continues_function;
    }
  }

  const Isa& isa_;
  CodeView code_;
  const IsCalled& is_called_;
  std::vector<Run> runs_;
  std::vector<RunJump> jumps_;
  std::vector<ElfAddress> calls_;
};

}  // namespace

std::vector<ElfRange> split_into_functions(const Isa& isa, CodeView code, bool starts_function,
                                           const IsCalled& is_called) {
  return GapSplitter(isa, code, is_called).split(starts_function);
}

}  // namespace cfgprof
