#include "model/code/analysis_codec.h"

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxDecodedBytes = std::size_t{256} << 20;

/// `Encoder` and `Decoder` have the same members, so that `transfer` states the format once for both.
class Encoder {
 public:
  template <typename T>
  void number(const T& value, std::uint64_t /*end*/ = 0) {
    out_.varint(static_cast<std::uint64_t>(value));
  }
  void signed_number(const std::int64_t& value) { out_.signed_varint(value); }
  void address(const ElfAddress& value, ElfAddress near) {
    out_.signed_varint(static_cast<std::int64_t>(value - near));
  }
  void probability(const Probability& value) {
    out_.write(value.numerator());
    out_.write(value.denominator());
  }
  void frequency(const Frequency& value) { out_.varint(value.value()); }
  template <typename... Flags>
  void flags(const Flags&... values) {
    unsigned bits = 0;
    unsigned position = 0;
    ((bits |= (values ? 1U : 0U) << position++), ...);
    out_.varint(bits);
  }
  template <typename T, typename Body>
  void optional(const std::optional<T>& value, const Body& body) {
    out_.varint(value ? 1 : 0);
    if (value) body(*value);
  }
  template <typename T, typename Body>
  void list(const std::vector<T>& values, const Body& body) {
    out_.varint(values.size());
    for (const T& value : values) body(value);
  }
  [[nodiscard]] ByteView view() const { return out_.view(); }

 private:
  ByteWriter out_;
};

class Decoder {
 public:
  explicit Decoder(ByteView bytes) : in_(bytes) {}

  template <typename T>
  void number(T& value, std::uint64_t end = std::uint64_t{1} << 32) {
    const std::uint64_t read = in_.varint("number");
    if (read >= end) in_.reject("a number is out of range");
    value = static_cast<T>(in_.ok() ? read : 0);
  }
  template <typename T>
  void signed_number(T& value) {
    value = static_cast<T>(in_.signed_varint("constant"));
  }
  void address(ElfAddress& value, ElfAddress near) { value = near + in_.signed_varint("address"); }
  void probability(Probability& value) {
    const auto numerator = in_.read<std::uint32_t>("numerator");
    value = Probability(numerator, in_.read<std::uint32_t>("denominator"));
  }
  void frequency(Frequency& value) { value = Frequency(in_.varint("frequency")); }
  template <typename... Flags>
  void flags(Flags&... values) {
    const std::uint64_t bits = in_.varint("flags");
    unsigned position = 0;
    ((values = (bits >> position++ & 1) != 0), ...);
  }
  template <typename T, typename Body>
  void optional(std::optional<T>& value, const Body& body) {
    if (in_.varint("presence") != 0) body(value.emplace());
  }
  template <typename T, typename Body>
  void list(std::vector<T>& values, const Body& body) {
    values.resize(in_.count("length"));
    for (T& value : values) body(value);
  }
  [[nodiscard]] Result<> status() const { return in_.status(); }

 private:
  ByteReader in_;
};

template <typename Enum>
constexpr std::uint64_t one_past(Enum last) {
  return static_cast<std::uint64_t>(last) + 1;
}

void transfer_block(auto& io, auto& block, ElfAddress near) {
  io.address(block.range.start, near);
  io.address(block.range.end, block.range.start);
  io.number(block.instruction_count);
  io.number(block.edge_count);
  io.number(block.end, one_past(BlockEnd::NoReturn));
  io.flags(block.in_cold_part, block.is_landing_pad, block.test.right_is_constant, block.test.reads_global);
  io.number(block.test.condition, one_past(Condition::Other));
  io.number(block.test.operation, one_past(BranchTest::Operation::Float));
  io.number(block.test.width);
  io.signed_number(block.test.constant);
}

void transfer_cfg(auto& io, auto& cfg) {
  io.address(cfg.address, ElfAddress{});
  ElfAddress near = cfg.address;
  io.list(cfg.instructions, [&](auto& instruction) {
    io.address(instruction.address, near);
    io.number(instruction.length);
    io.number(instruction.kind, one_past(InstructionKind::Trap));
    io.flags(instruction.reads_memory, instruction.writes_memory, instruction.writes_flags);
    near = instruction.end();
  });
  io.list(cfg.blocks, [&](auto& block) {
    transfer_block(io, block, near);
    near = block.range.end;
  });
  const auto block = [&](auto& id) { io.number(id, cfg.blocks.size()); };
  const auto address = [&](auto& value) { io.address(value, cfg.address); };
  block(cfg.entry);
  io.list(cfg.edges, [&](auto& edge) {
    block(edge.from);
    io.optional(edge.to, block);
    io.optional(edge.target, address);
    io.number(edge.kind, one_past(EdgeKind::Exception));
    io.number(edge.cases);
    io.optional(edge.first_case, [&](auto& value) { io.signed_number(value); });
  });
  io.list(cfg.calls, [&](auto& call) {
    block(call.block);
    address(call.at);
    io.optional(call.target, address);
  });
}

void transfer(auto& io, auto& function) {
  transfer_cfg(io, function.cfg);
  auto& forest = function.estimate.loops;
  io.list(function.estimate.probabilities, [&](auto& value) { io.probability(value); });
  io.list(function.estimate.frequencies, [&](auto& value) { io.frequency(value); });
  io.list(forest.loops, [&](auto& loop) {
    io.number(loop.header, function.cfg.blocks.size());
    io.optional(loop.parent, [&](auto& id) { io.number(id, &loop - forest.loops.data()); });
    io.number(loop.depth, forest.loops.size() + 1);
    io.flags(loop.irreducible);
  });
  io.list(forest.innermost,
          [&](auto& loop) { io.optional(loop, [&](auto& id) { io.number(id, forest.loops.size()); }); });
}

/// Sets each block's first instruction and edge, which the format leaves out. Returns whether the lists' sizes agree.
bool link_blocks(AnalysedFunction& function) {
  Cfg& cfg = function.cfg;
  std::uint64_t instructions = 0;
  std::uint64_t edges = 0;
  for (Block& block : cfg.blocks) {
    if (block.instruction_count == 0) return false;
    block.first_instruction = static_cast<std::uint32_t>(instructions);
    block.first_edge = static_cast<std::uint32_t>(edges);
    instructions += block.instruction_count;
    edges += block.edge_count;
  }
  const StaticEstimate& estimate = function.estimate;
  return instructions == cfg.instructions.size() && edges == cfg.edges.size() &&
         estimate.probabilities.size() == edges && estimate.frequencies.size() == cfg.blocks.size() &&
         estimate.loops.innermost.size() == cfg.blocks.size();
}

}  // namespace

Bytes encode_analysis(const AnalysedFunction& function) {
  Encoder encoder;
  transfer(encoder, function);
  return compress(encoder.view());
}

Result<AnalysedFunction> decode_analysis(ByteView bytes) {
  ASSIGN_OR_RETURN(const Bytes plain, decompress(bytes, kMaxDecodedBytes));
  Decoder decoder(plain);
  AnalysedFunction function;
  transfer(decoder, function);
  RETURN_IF_ERROR(decoder.status());
  if (!link_blocks(function))
    return fail("a stored analysis is damaged: its numbers of blocks, edges and instructions disagree");
  return function;
}

}  // namespace cfgprof
