#include <algorithm>

#include "analysis/recover/flow_tracer.h"
#include "analysis/recover/program.h"
#include "binary/isa/flow/branch_test.h"

namespace cfgprof {
namespace {

/// Turns the traced instructions of one function into a Cfg. `head` is the part that the function begins with.
class CfgBuilder {
 public:
  CfgBuilder(const FunctionTable& table, const FunctionFlow& flow, const Amendments& amendments, ElfRange head)
      : table_(table),
        flow_(flow),
        graph_(flow.graph),
        amendments_(amendments),
        head_(head),
        block_of_(graph_.size()) {}

  Cfg build() {
    cfg_.address = head_.start;
    cfg_.patches = amendments_.patches;
    cut_blocks();
    cfg_.edges.reserve(cfg_.blocks.size() * 2);
    for (std::size_t i = 0; i < cfg_.blocks.size(); ++i) finish_block(block_id(i));
    return std::move(cfg_);
  }

 private:
  [[nodiscard]] bool ends_block(InstructionIndex at) const {
    return !graph_[at].falls_through() || graph_[at].is_direct_jump() || flow_.instructions[at].never_returns ||
           !graph_.has_neighbour(at) || (graph_[at].end() == head_.end) ||
           amendments_.uneven_calls.contains(graph_[at].address());
  }

  /// Of a direct jump or call. That of a patch comes from traces, and so is never lost.
  [[nodiscard]] std::optional<ElfAddress> target_of(const DecodedInstruction& transfer) const {
    const bool is_lost = table_.has_lost_target(transfer) && cfg_.patch_at(transfer.address()) == nullptr;
    return is_lost ? std::nullopt : std::optional(transfer.target());
  }

  void cut_blocks() {
    cfg_.instructions.reserve(graph_.size());
    bool open = false;
    for (InstructionIndex at = 0; at < graph_.size(); ++at) {
      const InstructionFlow& flow = flow_.instructions[at];
      if (flow.reached) {
        if (!open || flow.starts_block) begin_block(at);
        append(at);
      }
      open = flow.reached && !ends_block(at);
    }
  }

  void begin_block(InstructionIndex at) {
    const ElfAddress start = graph_[at].address();
    if (start == head_.start) cfg_.entry = block_id(cfg_.blocks.size());
    first_instructions_.push_back(at);
    cfg_.blocks.push_back({.range = {start, start},
                           .first_instruction = static_cast<std::uint32_t>(cfg_.instructions.size()),
                           .in_cold_part = !head_.contains(start) && !table_.is_warm(start) && !table_.is_detour(start),
                           .is_landing_pad = flow_.instructions[at].is_landing_pad});
  }

  void append(InstructionIndex at) {
    const DecodedInstruction& decoded = graph_[at];
    block_of_[at] = block_id(cfg_.blocks.size() - 1);
    cfg_.blocks.back().range.end = decoded.end();
    ++cfg_.blocks.back().instruction_count;
    cfg_.instructions.push_back(decoded.instruction);
    if (!decoded.is_call()) return;
    const bool direct = decoded.kind() == InstructionKind::Call;
    cfg_.calls.push_back({block_of_[at], decoded.address(), direct ? target_of(decoded) : std::nullopt});
  }

  void finish_block(BlockId id) {
    Block& block = cfg_.blocks[index_of(id)];
    const InstructionIndex first = first_instructions_[index_of(id)];
    const InstructionIndex last = first + block.instruction_count - 1;
    block.first_edge = static_cast<std::uint32_t>(cfg_.edges.size());
    block.end = add_exits(id, last);
    if (block.end == BlockEnd::ConditionalJump) block.test = branch_test_of(graph_.code(), first, last);
    add_exception_edges(id, first, last);
    add_escape_edge(id, last);
    block.edge_count = static_cast<std::uint32_t>(cfg_.edges.size()) - block.first_edge;
  }

  [[nodiscard]] std::optional<BlockId> block_at(InstructionIndex at) const {
    if (at >= graph_.size() || !flow_.instructions[at].reached) return std::nullopt;
    return block_of_[at];
  }

  BlockEnd add_exits(BlockId id, InstructionIndex last) {
    const DecodedInstruction& decoded = graph_[last];
    const InstructionFlow& flow = flow_.instructions[last];
    if (flow.never_returns || decoded.kind() == InstructionKind::Trap) return BlockEnd::NoReturn;
    if (decoded.kind() == InstructionKind::Return) return BlockEnd::Return;
    if (decoded.kind() == InstructionKind::IndirectJump) return add_indirect_edges(id, last);
    if (decoded.kind() == InstructionKind::Jump) {
      const std::optional<BlockId> to = block_at(flow.link);
      cfg_.edges.push_back({id, to, target_of(decoded), to ? EdgeKind::Jump : EdgeKind::Tail});
      return to ? BlockEnd::Jump : BlockEnd::TailCall;
    }
    const bool conditional = decoded.kind() == InstructionKind::ConditionalJump;
    if (conditional) cfg_.edges.push_back({id, block_at(flow.link), target_of(decoded), EdgeKind::Taken});
    const std::optional<BlockId> next = graph_.has_neighbour(last) ? block_at(last + 1) : std::nullopt;
    cfg_.edges.push_back({id, next, decoded.end(), EdgeKind::Fallthrough});
    return conditional ? BlockEnd::ConditionalJump : BlockEnd::Fallthrough;
  }

  BlockEnd add_indirect_edges(BlockId id, InstructionIndex jump) {
    const IndirectFlow& flow = flow_.indirect_jumps.at(jump);
    const bool is_tail_call = graph_[jump].fixed_address() && flow.targets.empty();
    const EdgeKind kind = is_tail_call ? EdgeKind::Tail : EdgeKind::Indirect;
    for (const JumpTarget& target : flow.targets) {
      cfg_.edges.push_back(
          {id, block_of_[target.to], graph_[target.to].address(), kind, target.cases, target.first_case});
    }
    for (const ElfAddress target : flow.outside_targets) cfg_.edges.push_back({id, std::nullopt, target, kind});
    if (!flow.resolved) cfg_.edges.push_back({.from = id, .kind = kind});
    return is_tail_call ? BlockEnd::TailCall : BlockEnd::IndirectJump;
  }

  void add_exception_edges(BlockId id, InstructionIndex first, InstructionIndex last) {
    std::vector<InstructionIndex> pads;
    for (InstructionIndex at = first; at <= last; ++at) {
      if (graph_[at].is_call() && block_at(flow_.instructions[at].link)) pads.push_back(flow_.instructions[at].link);
    }
    std::ranges::sort(pads);
    pads.erase(std::ranges::unique(pads).begin(), pads.end());
    for (const InstructionIndex pad : pads) {
      cfg_.edges.push_back({id, block_of_[pad], graph_[pad].address(), EdgeKind::Exception});
    }
  }

  void add_escape_edge(BlockId id, InstructionIndex last) {
    const auto escape = amendments_.escapes.find(graph_[last].address());
    if (escape == amendments_.escapes.end()) return;
    const std::optional<ElfAddress> target = escape->second;
    cfg_.edges.push_back({id, target ? cfg_.block_at(*target) : std::nullopt, target, EdgeKind::Exception});
  }

  const FunctionTable& table_;
  const FunctionFlow& flow_;
  const InstructionGraph& graph_;
  const Amendments& amendments_;
  ElfRange head_;
  std::vector<BlockId> block_of_;                     // for each instruction that is reached
  std::vector<InstructionIndex> first_instructions_;  // for each block
  Cfg cfg_;
};

}  // namespace

Result<> Program::require_graph(FunctionId id) const {
  if (has_graph(id)) return {};
  if (image().module().kind == ModuleKind::Kernel) return fail("functions of the kernel have no graphs");
  const std::size_t size = image().size_from(address_of(id));
  if (size > kFunctionSlotBytes) return fail("it has {} bytes of code, and the limit is {}", size, kFunctionSlotBytes);
  if (size > 0) return fail("cfgprof recovers control flow only from x86-64 and AArch64 code");
  return fail("only its name was recorded; a graph needs its bytes, which a jitdump has and a perf map lacks");
}

Result<Cfg> Program::recover(FunctionId id, const Amendments& amendments) const {
  RETURN_IF_ERROR(require_graph(id));
  const Result<FunctionFlow> flow = trace_flow(*this, returns_, id, amendments);
  RETURN_IF_ERROR(image().status());
  RETURN_IF_ERROR(flow);
  Cfg cfg = CfgBuilder(*this, *flow, amendments, head_of(id).range).build();
  if (!cfg.block_at(cfg.address)) return fail("the file does not hold its code");
  cfg.name = name_of(id);
  cfg.symbol = symbol_of(id);
  cfg.origin = origin_of(id);
  cfg.architecture = image().architecture();
  return cfg;
}

}  // namespace cfgprof
