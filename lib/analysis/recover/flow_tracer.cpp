#include "analysis/recover/flow_tracer.h"

#include <algorithm>
#include <utility>

#include "analysis/recover/compiled_layout.h"
#include "analysis/recover/no_return_names.h"
#include "binary/isa/flow/branch_test.h"

namespace cfgprof {
namespace {

constexpr int kMaxSweeps = 8;
constexpr int kMaxResolutionRounds = 4;

/// Decodes every part from start to end. No instruction runs across one of the sorted `boundaries`.
std::vector<DecodedInstruction> sweep(const FunctionTable& table, std::span<const ElfRange> parts, std::uint64_t size,
                                      std::span<const ElfAddress> boundaries) {
  const Isa& isa = table.isa();
  std::vector<DecodedInstruction> code;
  code.reserve((size / 3) + 4);
  auto boundary = boundaries.begin();
  for (const ElfRange part : parts) {
    ByteView rest = code_in(table.image(), part).bytes;
    for (ElfAddress address = part.start; !rest.empty(); address = code.back().end()) {
      while (boundary != boundaries.end() && *boundary <= address) ++boundary;
      const std::size_t room = boundary == boundaries.end() ? rest.size() : std::min(rest.size(), *boundary - address);
      code.push_back(isa.decode(rest.first(room), address));
      rest = rest.subspan(code.back().instruction.length);
    }
  }
  isa.link_addresses(code);
  return code;
}

/// Puts each patch in the place of the instructions that it covers.
std::vector<DecodedInstruction> with_patches(std::vector<DecodedInstruction> code, std::span<const CodePatch> patches) {
  for (const CodePatch& patch : patches) {
    const auto first = std::ranges::lower_bound(code, patch.range.start, {}, &DecodedInstruction::address);
    if (first == code.end() || first->address() != patch.range.start) continue;
    *first = first->patched(patch);
    code.erase(first + 1,
               std::ranges::lower_bound(first + 1, code.end(), patch.range.end, {}, &DecodedInstruction::address));
  }
  return code;
}

/// The name of the extension, unknown to the decoder, that the instruction at this address belongs to; or else empty.
std::string_view extension_at(const FunctionTable& table, ElfAddress address) {
  const std::optional<DecodedInstruction> decoded = table.decode_at(address);
  return decoded && !decoded->is_valid() ? table.isa().undecoded_extension(table.code_at(address)) : "";
}

/// Follows control flow from a function's entry, and marks the instructions that it reaches.
class FlowTracer {
 public:
  FlowTracer(const FunctionTable& table, const ReturnAnalysis& returns, FunctionId function,
             const std::optional<CompiledLayout>& layout, std::span<const CodePatch> patches, FunctionFlow& flow)
      : table_(table),
        returns_(returns),
        function_(function),
        layout_(layout),
        patches_(patches),
        flow_(flow),
        graph_(flow.graph) {
    flow_.instructions.resize(graph_.size());
  }

  void trace(std::span<const ObservedJump> observed) {
    link_landing_pads();
    if (const std::optional<InstructionIndex> entry = locate(table_.address_of(function_))) reach(*entry);
    follow_everything();
    guess_unresolved_jumps();
    if (!misaligned_.empty() || undecodable_) return;
    undecodable_ = find_unreached_extension();
    if (undecodable_) return;
    // The code that is added from here on is a guess, so errors in it must not fail the function.
    add_unreached_code();
    for (const ObservedJump& jump : observed) add_observed(jump);
    misaligned_.clear();
    undecodable_.reset();
  }

  /// Jump targets in the middle of what the linear sweep decoded as one instruction.
  [[nodiscard]] const std::vector<ElfAddress>& misaligned() const { return misaligned_; }
  [[nodiscard]] std::optional<ElfAddress> undecodable() const { return undecodable_; }

 private:
  std::optional<InstructionIndex> locate(ElfAddress address) {
    const std::optional<InstructionIndex> at = graph_.holding(address);
    if (!at || graph_[*at].address() == address) return at;
    misaligned_.push_back(address);
    return std::nullopt;
  }

  void link_landing_pads() {
    InstructionIndex at = 0;
    for (const CallSite& site : table_.call_sites_of(function_)) {
      has_landing_pads_ = true;
      const std::optional<InstructionIndex> pad = graph_.starting_at(site.landing_pad);
      if (!pad) continue;
      flow_.instructions[*pad].is_landing_pad = flow_.instructions[*pad].starts_block = true;
      for (; at < graph_.size() && graph_[at].end() <= site.range.end; ++at) {
        if (graph_[at].is_call() && graph_[at].end() > site.range.start) flow_.instructions[at].link = *pad;
      }
    }
  }

  void reach(InstructionIndex at) {
    flow_.instructions[at].starts_block = true;
    if (!flow_.instructions[at].reached) pending_.push_back(at);
  }

  void follow_pending() {
    while (!pending_.empty()) {
      InstructionIndex at = pending_.back();
      pending_.pop_back();
      for (; !flow_.instructions[at].reached && visit(at) && graph_.has_neighbour(at); ++at) {
        graph_.add_fallthrough(at + 1);
      }
    }
  }

  /// Returns whether the next instruction can follow.
  bool visit(InstructionIndex at) {
    const DecodedInstruction& instruction = graph_[at];
    InstructionFlow& flow = flow_.instructions[at];
    if (!instruction.is_valid()) {
      if (!undecodable_ || extension_at(table_, *undecodable_).empty()) undecodable_ = instruction.address();
      return false;
    }
    flow.reached = true;
    if (instruction.is_direct_jump()) flow.link = locate(instruction.target()).value_or(InstructionFlow::kNone);
    if (flow.link != InstructionFlow::kNone) {
      graph_.add_jump(at, flow.link);
      reach(flow.link);
    }
    if (instruction.kind() == InstructionKind::IndirectJump) jumps_.push_back(at);
    flow.never_returns = instruction.is_call() && !call_returns(at);
    return instruction.falls_through() && !flow.never_returns;
  }

  [[nodiscard]] bool call_returns(InstructionIndex call) const {
    if (is_last_before_trap_or_end(call) || (layout_ && graph_[call].address() >= layout_->first_exit)) return false;
    const Destination destination = table_.destination_of(graph_[call]);
    if (!returns_.can_return(table_, destination)) return false;
    return constant_first_argument(table_.isa().traits().conventions, graph_.code(), call).value_or(0) == 0 ||
           !exits_with_first_argument(import_of(destination));
  }

  /// A compiler puts a trap or nothing at all after a call only if it knows that the call never returns.
  [[nodiscard]] bool is_last_before_trap_or_end(InstructionIndex call) const {
    constexpr InstructionIndex kMaxPadding = 16;
    for (InstructionIndex at = call; at - call < kMaxPadding; ++at) {
      if (!graph_.has_neighbour(at)) return true;
      const DecodedInstruction& next = graph_[at + 1];
      if (next.kind() == InstructionKind::Trap) return next.is_valid();
      if (!next.is_padding()) break;
    }
    return false;
  }

  [[nodiscard]] std::string_view import_of(const Destination& destination) const {
    const std::optional<FunctionId> callee =
        destination.address ? table_.function_at(*destination.address) : std::nullopt;
    return callee ? table_.import_of(*callee).value_or(destination.import) : destination.import;
  }

  /// Reads an entry of a jump table. A JIT's holds an address from run time, which is moved along with the code.
  [[nodiscard]] std::optional<std::uint64_t> read_table(ElfAddress address, std::size_t width) const {
    const std::optional<std::uint64_t> entry = table_.read_data(address, width);
    if (!entry || !layout_ || width != sizeof(RuntimeAddress)) return entry;
    if (!layout_->ran_at) return std::nullopt;
    return raw(table_.address_of(function_) + (RuntimeAddress{*entry} - *layout_->ran_at));
  }

  JumpResolver& resolver() {
    if (!resolver_) {
      resolver_ =
          make_jump_resolver(table_.isa().traits().conventions, graph_, table_.address_of(function_),
                             [this](ElfAddress address, std::size_t width) { return read_table(address, width); });
    }
    return *resolver_;
  }

  /// Returns whether the jump now has more targets than before.
  bool set_targets(InstructionIndex jump, std::vector<JumpTarget> targets) {
    IndirectFlow& flow = flow_.indirect_jumps[jump];
    if (targets.size() <= flow.targets.size()) return false;
    if (indirect_edges_ + targets.size() - flow.targets.size() > kMaxIndirectEdges) return false;
    indirect_edges_ += targets.size() - flow.targets.size();
    for (const JumpTarget& target : targets) {
      graph_.add_table_jump(jump, target.to);
      reach(target.to);
    }
    flow = {.targets = std::move(targets), .resolved = true};
    return true;
  }

  [[nodiscard]] bool may_stay_inside(InstructionIndex jump) const {
    const bool is_patched = index_holding(patches_, graph_[jump].address(), &CodePatch::range).has_value();
    return !graph_[jump].fixed_address() && !is_patched && indirect_edges_ < kMaxIndirectEdges;
  }

  bool resolve(InstructionIndex jump) {
    return set_targets(jump, may_stay_inside(jump) ? resolver().resolve(jump) : std::vector<JumpTarget>{});
  }

  void follow_new_jumps() {
    for (follow_pending(); jumps_tried_ < jumps_.size(); follow_pending()) resolve(jumps_[jumps_tried_++]);
  }

  /// Repeats until nothing changes: the edges of a table add paths to a jump, which may bring other tables or a wider
  /// bound.
  void follow_everything() {
    follow_new_jumps();
    bool changed = indirect_edges_ != 0;
    for (int round = 0; changed && round < kMaxResolutionRounds; ++round) {
      changed = false;
      for (const InstructionIndex jump : jumps_) changed |= resolve(jump);
      follow_new_jumps();
    }
  }

  void guess_unresolved_jumps() {
    // NOLINTNEXTLINE(modernize-loop-convert): the loop appends to it
    for (std::size_t i = 0; i < jumps_.size(); ++i) {
      if (flow_.indirect_jumps[jumps_[i]].resolved || !may_stay_inside(jumps_[i])) continue;
      set_targets(jumps_[i], resolver().guess_targets(jumps_[i]));
      follow_new_jumps();
    }
  }

  /// An instruction of a newer extension misaligns the sweep, and so hides the cases and landing pads after it. Only
  /// the first invalid bytes of each unreached stretch count, since data soon look like any extension.
  [[nodiscard]] std::optional<ElfAddress> find_unreached_extension() const {
    const auto is_local = [&](InstructionIndex jump) { return may_stay_inside(jump); };
    if (layout_ || table_.head_of(function_).is_guessed ||
        (std::ranges::none_of(jumps_, is_local) && !has_landing_pads_))
      return std::nullopt;
    bool is_data = false;
    for (InstructionIndex at = 0; at < graph_.size(); ++at) {
      if (flow_.instructions[at].reached) is_data = false;
      if (graph_[at].is_valid() || std::exchange(is_data, true)) continue;
      if (!extension_at(table_, graph_[at].address()).empty()) return graph_[at].address();
    }
    return std::nullopt;
  }

  /// Code that no known path reaches still gets blocks, since samples may fall in it. Padding and data get none.
  void add_unreached_code() {
    for (InstructionIndex at = 0; at < graph_.size(); ++at) {
      if (flow_.instructions[at].reached || graph_[at].is_padding() || graph_[at].kind() == InstructionKind::Trap)
        continue;
      InstructionIndex last = at;
      while (graph_[last].falls_through() && graph_.has_neighbour(last) && !flow_.instructions[last + 1].reached)
        ++last;
      if (graph_[last].is_valid()) {
        reach(at);
        follow_new_jumps();
      } else {
        at = last;
      }
    }
  }

  void add_observed(const ObservedJump& jump) {
    const std::optional<InstructionIndex> from = graph_.starting_at(jump.from);
    const auto found = from ? flow_.indirect_jumps.find(*from) : flow_.indirect_jumps.end();
    if (found == flow_.indirect_jumps.end()) return;
    IndirectFlow& flow = found->second;
    if (!graph_.holding(jump.to)) {
      if (flow.outside_targets.empty() || flow.outside_targets.back() != jump.to)
        flow.outside_targets.push_back(jump.to);
      return;
    }
    const std::optional<InstructionIndex> to = graph_.starting_at(jump.to);
    if (!to || !graph_[*to].is_valid()) return;
    const auto place = std::ranges::lower_bound(flow.targets, *to, {}, &JumpTarget::to);
    if (place == flow.targets.end() || place->to != *to) flow.targets.insert(place, {*to});
    reach(*to);
    follow_new_jumps();
  }

  const FunctionTable& table_;
  const ReturnAnalysis& returns_;
  FunctionId function_;
  const std::optional<CompiledLayout>& layout_;  // only for a JIT's function
  std::span<const CodePatch> patches_;
  FunctionFlow& flow_;
  InstructionGraph& graph_;
  std::unique_ptr<JumpResolver> resolver_;
  std::vector<InstructionIndex> pending_;
  std::vector<InstructionIndex> jumps_;  // indirect, in the order reached
  std::size_t jumps_tried_ = 0;
  std::size_t indirect_edges_ = 0;
  bool has_landing_pads_ = false;
  std::vector<ElfAddress> misaligned_;
  std::optional<ElfAddress> undecodable_;
};

}  // namespace

Result<FunctionFlow> trace_flow(const FunctionTable& table, const ReturnAnalysis& returns, FunctionId function,
                                const Amendments& amendments) {
  std::uint64_t size = 0;
  for (const ElfRange part : table.parts_of(function)) size += part.size();
  if (size > kMaxFunctionBytes) return fail("it has {} bytes of code, and the limit is {}", size, kMaxFunctionBytes);
  std::vector<ObservedJump> sorted = amendments.jumps;
  std::ranges::sort(sorted, {}, [](const ObservedJump& jump) { return std::pair(jump.from, jump.to); });

  std::optional<CompiledLayout> layout;
  if (const CodePiece& head = table.head_of(function); head.kind == CodePiece::Kind::Compiled) {
    layout = layout_of_compiled(table.isa(), code_in(table.image(), head.range));
  }
  const std::span<const ElfRange> parts = layout ? layout->instructions : table.parts_of(function);
  const ElfAddress origin = table.origin_of(function);

  // One linear sweep is enough for compiled code. Data among the instructions can misalign it. Jumps then land inside
  // instructions, and their targets are where the next sweep realigns.
  std::vector<ElfAddress> boundaries;
  for (int attempt = 0; attempt < kMaxSweeps; ++attempt) {
    FunctionFlow flow{InstructionGraph(with_patches(sweep(table, parts, size, boundaries), amendments.patches))};
    FlowTracer tracer(table, returns, function, layout, amendments.patches, flow);
    tracer.trace(sorted);
    const std::optional<ElfAddress> bad = tracer.undecodable();
    // Compilers list every function in a table, and random bytes soon look like any extension.
    if (bad && tracer.misaligned().empty() && table.head_of(function).is_guessed) {
      return fail("it is probably data: it has no symbol or unwind entry, and the bytes at {:#x} are no instruction",
                  *bad - origin);
    }
    const std::string_view extension = bad && !table.head_of(function).is_guessed ? extension_at(table, *bad) : "";
    // Each instruction of an extension misaligns the sweep anew, so it is the cause also if the attempts run out.
    if (!extension.empty() && (tracer.misaligned().empty() || attempt == kMaxSweeps - 1)) {
      return fail(
          "it uses {} instructions, as at {:#x}, which cfgprof cannot decode; its time is counted, but a graph needs a "
          "build without them",
          extension, *bad - origin);
    }
    if (tracer.misaligned().empty()) {
      if (bad) return fail("the bytes at {:#x} are not a known instruction, or overlap another", *bad - origin);
      return flow;
    }
    boundaries.insert(boundaries.end(), tracer.misaligned().begin(), tracer.misaligned().end());
    std::ranges::sort(boundaries);
  }
  return fail("its jumps lead into the middle of instructions, as at {:#x}", boundaries.front() - origin);
}

}  // namespace cfgprof
