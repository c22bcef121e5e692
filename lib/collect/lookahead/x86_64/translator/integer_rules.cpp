// Arithmetic on general and mask registers.

#include <map>

#include "rules.h"

namespace cfgprof::lookahead {
namespace {

enum class Shape {
  Unary,       // target = OP source
  Binary,      // see FormBuilder::binary
  Cancelling,  // binary, and the result for equal operands does not depend on them
  Comparing,
  ByOne,
};

struct Rule {
  Shape shape;
  Operation operation;
  int variant = 0;
};

const std::map<std::string_view, Rule> kRules = {
    {"mov", {Shape::Unary, kOpMove}},
    {"movzx", {Shape::Unary, kOpMove}},
    {"movnti", {Shape::Unary, kOpMove}},
    {"movsx", {Shape::Unary, kOpSignExtend}},
    {"movsxd", {Shape::Unary, kOpSignExtend}},
    {"cbw", {Shape::Unary, kOpSignExtend}},
    {"cwde", {Shape::Unary, kOpSignExtend}},
    {"cdqe", {Shape::Unary, kOpSignExtend}},
    {"cwd", {Shape::Unary, kOpSignFill}},
    {"cdq", {Shape::Unary, kOpSignFill}},
    {"cqo", {Shape::Unary, kOpSignFill}},
    {"movbe", {Shape::Unary, kOpBits, kSwapBytes}},
    {"bsf", {Shape::Unary, kOpBits, kScanForward}},
    {"bsr", {Shape::Unary, kOpBits, kScanReverse}},
    {"tzcnt", {Shape::Unary, kOpBits, kTrailingZeros}},
    {"lzcnt", {Shape::Unary, kOpBits, kLeadingZeros}},
    {"popcnt", {Shape::Unary, kOpBits, kCountOnes}},
    {"blsr", {Shape::Unary, kOpBits, kClearLowest}},
    {"blsi", {Shape::Unary, kOpBits, kIsolateLowest}},
    {"blsmsk", {Shape::Unary, kOpBits, kMaskToLowest}},
    {"add", {Shape::Binary, kOpAdd, kAddition}},
    {"sub", {Shape::Cancelling, kOpAdd, kSubtraction}},
    {"adc", {Shape::Binary, kOpAddWithCarry, kAddition}},
    {"sbb", {Shape::Cancelling, kOpAddWithCarry, kSubtraction}},
    {"inc", {Shape::ByOne, kOpAdd, kAddition}},
    {"dec", {Shape::ByOne, kOpAdd, kSubtraction}},
    {"cmp", {Shape::Comparing, kOpAdd, kSubtraction}},
    {"test", {Shape::Comparing, kOpAnd}},
    {"and", {Shape::Binary, kOpAnd}},
    {"or", {Shape::Binary, kOpOrXor, kOr}},
    {"xor", {Shape::Cancelling, kOpOrXor, kXor}},
    {"shl", {Shape::Binary, kOpShift, kShiftLeft}},
    {"shlx", {Shape::Binary, kOpShift, kShiftLeft}},
    {"shr", {Shape::Binary, kOpShift, kShiftRight}},
    {"shrx", {Shape::Binary, kOpShift, kShiftRight}},
    {"sar", {Shape::Binary, kOpShift, kShiftRightSigned}},
    {"sarx", {Shape::Binary, kOpShift, kShiftRightSigned}},
    {"rol", {Shape::Binary, kOpRotate, kShiftLeft}},
    {"ror", {Shape::Binary, kOpRotate, kShiftRight}},
    {"rorx", {Shape::Binary, kOpRotate, kShiftRight}},
    {"shld", {Shape::Binary, kOpDoubleShift, kShiftLeft}},
    {"shrd", {Shape::Binary, kOpDoubleShift, kShiftRight}},
    {"imul", {Shape::Binary, kOpMultiply, kSigned}},
    {"mulx", {Shape::Binary, kOpWideMultiply, kIntoOperands}},
    {"xchg", {Shape::Binary, kOpExchange}},
    {"xadd", {Shape::Binary, kOpExchangeAdd}},
    {"cmpxchg", {Shape::Binary, kOpCompareExchange}},
    {"bt", {Shape::Comparing, kOpBitTest, kBitKeep}},
    {"bts", {Shape::Binary, kOpBitTest, kBitSet}},
    {"btr", {Shape::Binary, kOpBitTest, kBitClear}},
    {"btc", {Shape::Binary, kOpBitTest, kBitFlip}},
    {"andn", {Shape::Binary, kOpBits, kAndNot}},
    {"bzhi", {Shape::Binary, kOpBits, kClearHigh}},
    {"bextr", {Shape::Binary, kOpBits, kExtractField}},
    {"crc32", {Shape::Binary, kOpBits, kCrc32}},
};

/// By name without its last letter, which gives the size.
const std::map<std::string_view, Rule> kMaskRules = {
    {"kmov", {Shape::Unary, kOpMove}},
    {"kadd", {Shape::Binary, kOpAdd, kAddition}},
    {"kand", {Shape::Binary, kOpAnd}},
    {"kandn", {Shape::Cancelling, kOpBits, kAndNot}},
    {"kor", {Shape::Binary, kOpOrXor, kOr}},
    {"kxor", {Shape::Cancelling, kOpOrXor, kXor}},
    {"kxnor", {Shape::Cancelling, kOpBits, kMaskXnor}},
    {"knot", {Shape::Unary, kOpBits, kMaskXnor}},
    {"kunpckb", {Shape::Binary, kOpBits, kMaskUnpack}},
    {"kunpckw", {Shape::Binary, kOpBits, kMaskUnpack}},
    {"kunpckd", {Shape::Binary, kOpBits, kMaskUnpack}},
    {"kortest", {Shape::Comparing, kOpBits, kMaskOrTest}},
    {"ktest", {Shape::Comparing, kOpBits, kMaskAndTest}},
};

FormBuilder apply_rule(const Rule& rule, const SampleInstruction& sample) {
  const std::vector<Operand>& operands = sample.operands;
  FormBuilder builder(sample, rule.operation, rule.variant);
  switch (rule.shape) {
    case Shape::Unary:
      return builder.target(operands.at(0)).right(operands.at(1));
    case Shape::Binary:
      return builder.binary(visible_operands(sample));
    case Shape::Cancelling:
      return builder.binary(visible_operands(sample)).with(kSameMeansZero);
    case Shape::Comparing:
      return builder.comparing(operands.at(0), operands.at(1));
    case Shape::ByOne:
      return builder.target(operands.at(0)).left(operands.at(0)).right_constant(1);
  }
  return builder;
}

std::optional<Form> string_form(const SampleInstruction& sample) {
  static const std::map<std::string_view, int> kVariants = {
      {"movs", kStringMove}, {"stos", kStringStore}, {"cmps", kStringCompare}, {"scas", kStringScan}};
  const auto variant = kVariants.find(sample.name().substr(0, 4));
  if (variant == kVariants.end()) return std::nullopt;
  int repetition = kOnce;
  if (sample.encoding.prefix == kPrefixF3) repetition = kRepeatWhileEqual;
  if (sample.encoding.prefix == kPrefixF2) repetition = kRepeatWhileUnequal;
  return FormBuilder(sample, kOpString, variant->second)
      .size(sample.instruction.operand_width / 8)
      .detail(repetition)
      .with(kNeedsAddress64)
      .form();
}

/// The forms of instructions with one operand or a condition.
std::optional<Form> special_form(const SampleInstruction& sample) {
  const Operand& first = sample.operands.front();
  const auto on_accumulator = [&](Operation operation, int variant) {
    return FormBuilder(sample, operation, variant).left_register(0).right(first).size(first.size / 8).form();
  };
  switch (sample.instruction.meta.category) {
    case ZYDIS_CATEGORY_STRINGOP:
      return string_form(sample);
    case ZYDIS_CATEGORY_SETCC:
      return FormBuilder(sample, kOpSetIf).target(first).conditional().form();
    case ZYDIS_CATEGORY_CMOV:
      return FormBuilder(sample, kOpMoveIf).binary(visible_operands(sample)).conditional().form();
    default:
      break;
  }
  switch (sample.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
      return FormBuilder(sample, kOpMove)
          .target(first)
          .right(sample.operands.at(1))
          .source_size(8)
          .address_only()
          .form();
    case ZYDIS_MNEMONIC_NEG:
      return FormBuilder(sample, kOpAdd, kSubtraction).target(first).right(first).form();
    case ZYDIS_MNEMONIC_NOT:
      return FormBuilder(sample, kOpOrXor, kXor).target(first).left(first).right_constant(-1).form();
    case ZYDIS_MNEMONIC_BSWAP:
      if (first.size == 16) return std::nullopt;  // undefined
      return FormBuilder(sample, kOpBits, kSwapBytes).target(first).right(first).form();
    case ZYDIS_MNEMONIC_MUL:
      return on_accumulator(kOpWideMultiply, kUnsigned);
    case ZYDIS_MNEMONIC_IMUL:
      return on_accumulator(kOpWideMultiply, kSigned);
    case ZYDIS_MNEMONIC_DIV:
      return on_accumulator(kOpDivide, kUnsigned);
    case ZYDIS_MNEMONIC_IDIV:
      return on_accumulator(kOpDivide, kSigned);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Form> integer_form(const SampleInstruction& sample) {
  if (sample.operands.empty()) return std::nullopt;
  const auto rule = kRules.find(sample.name());
  const bool is_widening = sample.name() == "imul" && visible_operands(sample).size() == 1;
  if (rule == kRules.end() || is_widening) return special_form(sample);
  FormBuilder builder = apply_rule(rule->second, sample);
  const bool reaches_beyond =
      rule->second.operation == kOpBitTest && is_memory(sample.operands.at(0)) && is_general(sample.operands.at(1));
  if (reaches_beyond) builder.address_only();
  return builder.form();
}

std::optional<Form> mask_form(const SampleInstruction& sample) {
  const std::string_view name = sample.name();
  const auto rule = kMaskRules.find(name.substr(0, name.size() - 1));
  const std::size_t log_size = std::string_view("bwdq").find(name.back());
  if (rule == kMaskRules.end() || log_size == std::string_view::npos) return std::nullopt;
  const int size = 1 << log_size;
  return apply_rule(rule->second, sample).size(size).source_size(size).form();
}

}  // namespace cfgprof::lookahead
