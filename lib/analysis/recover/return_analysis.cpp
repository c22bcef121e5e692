#include "analysis/recover/return_analysis.h"

#include <tsl/robin_set.h>

#include <unordered_map>

#include "analysis/recover/no_return_names.h"

namespace cfgprof {
namespace {

using Verdict = ReturnAnalysis::Verdict;
using Verdicts = ReturnAnalysis::Verdicts;

/// A function that needs more exploring than this is assumed to return.
constexpr std::size_t kMaxExploredInstructions = 20000;

/// The verdict on a destination or, if it has none yet, the function that it depends on.
struct Lookup {
  Verdict verdict = Verdict::Returns;
  FunctionId function{};
};

Lookup look_up(const FunctionTable& table, const Verdicts& verdicts, const Destination& destination) {
  if (import_never_returns(destination.import)) return {Verdict::NeverReturns};
  const std::optional<FunctionId> function =
      destination.address ? table.function_at(*destination.address) : std::nullopt;
  if (!function || table.address_of(*function) != destination.address) return {Verdict::Returns};
  return {verdicts.of(*function), *function};
}

/// Explores a function and its callees in turns, each only until it finds a return. It first tries the paths without
/// unexplored calls, so that it visits few other functions.
class ReturnSolver {
 public:
  ReturnSolver(const FunctionTable& table, Verdicts& verdicts) : table_(table), verdicts_(verdicts) {}

  void solve(FunctionId root) {
    begin(root);
    while (!worklist_.empty()) {
      const FunctionId function = worklist_.back();
      worklist_.pop_back();
      advance(function);
    }
    for (const auto& [function, search] : searches_) verdicts_.set(function, Verdict::NeverReturns);
  }

 private:
  /// A path that continues only if a callee returns: at `next`, or, after a tail call, by returning.
  struct Continuation {
    FunctionId caller{};
    std::optional<ElfAddress> next;
  };

  struct Search {
    std::vector<ElfAddress> paths;
    std::vector<std::pair<Destination, Continuation>> calls;  // not yet explored
    std::vector<Continuation> waiting;                        // paths that continue if this function returns
    tsl::robin_pg_set<ElfAddress> seen;
    bool found_return = false;
    bool tried_landing_pads = false;
  };

  void begin(FunctionId function) {
    const CodePiece& head = table_.head_of(function);
    if (head.kind == CodePiece::Kind::Go) {
      // Go's scheduler resumes callers without a return instruction, so its code proves nothing.
      verdicts_.set(function, go_function_never_returns(head.name) ? Verdict::NeverReturns : Verdict::Returns);
    } else if (table_.image().named_functions()) {
      verdicts_.set(function, Verdict::Returns);  // a JIT's calls lead to no known code
    } else if (head.kind == CodePiece::Kind::PltStub ? import_never_returns(head.name)
                                                     : local_never_returns(head.name)) {
      verdicts_.set(function, Verdict::NeverReturns);
    } else {
      searches_[function].paths.push_back(head.range.start);
      worklist_.push_back(function);
    }
  }

  void advance(FunctionId function) {
    const auto found = searches_.find(function);
    if (found == searches_.end()) return;
    Search& search = found->second;
    while (!search.found_return && !search.paths.empty()) {
      const ElfAddress start = search.paths.back();
      search.paths.pop_back();
      follow(function, search, start);
    }
    if (search.found_return) {
      verdicts_.set(function, Verdict::Returns);
      for (const Continuation& continuation : search.waiting) resume(continuation);
      searches_.erase(function);
    } else if (!search.calls.empty()) {
      const auto [destination, continuation] = search.calls.back();
      search.calls.pop_back();
      worklist_.push_back(function);
      await(destination, continuation);
    } else if (!std::exchange(search.tried_landing_pads, true)) {
      for (const CallSite& site : table_.call_sites_of(function)) search.paths.push_back(site.landing_pad);
      worklist_.push_back(function);
    }
  }

  void await(const Destination& destination, const Continuation& continuation) {
    const Lookup first = look_up(table_, verdicts_, destination);
    if (first.verdict == Verdict::Unknown && !searches_.contains(first.function)) begin(first.function);
    const Lookup callee = look_up(table_, verdicts_, destination);
    if (callee.verdict == Verdict::Returns) resume(continuation);
    if (callee.verdict == Verdict::Unknown) searches_[callee.function].waiting.push_back(continuation);
  }

  void resume(const Continuation& continuation) {
    const auto caller = searches_.find(continuation.caller);
    if (caller == searches_.end()) return;
    if (continuation.next) caller->second.paths.push_back(*continuation.next);
    caller->second.found_return |= !continuation.next;
    worklist_.push_back(continuation.caller);
  }

  /// Follows straight-line code from `address`, and queues the paths that continue from it.
  void follow(FunctionId function, Search& search, ElfAddress address) {
    const std::optional<ElfRange> part = table_.part_holding(function, address);
    if (!part) {
      search.calls.push_back({{.address = address}, {function}});
      return;
    }
    const CodeView code = code_in(table_.image(), *part);
    while (address - code.start < code.bytes.size()) {
      if (!search.seen.insert(address).second) return;
      DecodedInstruction instruction = table_.isa().decode(code.bytes.subspan(address - code.start), address);
      if (always_branches(instruction.kind()) && instruction.first.is_register())
        instruction = table_.decode_at(address).value_or(instruction);
      address = instruction.end();
      search.found_return |= instruction.kind() == InstructionKind::Return || !instruction.is_valid() ||
                             search.seen.size() > kMaxExploredInstructions;
      if (search.found_return) return;
      if (instruction.is_direct_jump()) search.paths.push_back(instruction.target());
      if (instruction.kind() == InstructionKind::IndirectJump) {
        search.calls.push_back({table_.destination_of(instruction), {function}});
      }
      // The compiler ends a function with a call only if it knows that the call never returns.
      if (instruction.is_call() && address != part->end) {
        search.calls.push_back({table_.destination_of(instruction), {function, address}});
      }
      if (instruction.is_call() || !instruction.falls_through()) return;
    }
    search.found_return = true;  // it runs past its end, into unknown code
  }

  const FunctionTable& table_;
  Verdicts& verdicts_;
  std::unordered_map<FunctionId, Search> searches_;
  std::vector<FunctionId> worklist_;
};

}  // namespace

Verdict ReturnAnalysis::Verdicts::of(FunctionId function) const {
  const std::shared_lock lock(mutex_);
  const auto found = known_.find(function);
  return found == known_.end() ? Verdict::Unknown : found->second;
}

void ReturnAnalysis::Verdicts::set(FunctionId function, Verdict verdict) {
  const std::unique_lock lock(mutex_);
  known_[function] = verdict;
}

bool ReturnAnalysis::can_return(const FunctionTable& table, const Destination& destination) const {
  const Lookup known = look_up(table, *verdicts_, destination);
  if (known.verdict != Verdict::Unknown) return known.verdict == Verdict::Returns;
  const std::scoped_lock lock(*solving_);
  if (verdicts_->of(known.function) == Verdict::Unknown) ReturnSolver(table, *verdicts_).solve(known.function);
  return verdicts_->of(known.function) == Verdict::Returns;
}

}  // namespace cfgprof
