// Arithmetic on general and mask registers.

#include <map>

#include "rules.h"

namespace cfgprof::lookahead {
namespace {

enum class Shape {
  Unary,       // target = OP source
  Binary,      // see Draft::binary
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

Draft follow(const Rule& rule, const Specimen& specimen) {
  const std::vector<Operand>& operands = specimen.operands;
  Draft draft(specimen, rule.operation, rule.variant);
  switch (rule.shape) {
    case Shape::Unary:
      return draft.target(operands.at(0)).right(operands.at(1));
    case Shape::Binary:
      return draft.binary(visible_operands(specimen));
    case Shape::Cancelling:
      return draft.binary(visible_operands(specimen)).with(kSameMeansZero);
    case Shape::Comparing:
      return draft.comparing(operands.at(0), operands.at(1));
    case Shape::ByOne:
      return draft.target(operands.at(0)).left(operands.at(0)).right_constant(1);
  }
  return draft;
}

std::optional<Form> string_form(const Specimen& specimen) {
  static const std::map<std::string_view, int> kVariants = {
      {"movs", kStringMove}, {"stos", kStringStore}, {"cmps", kStringCompare}, {"scas", kStringScan}};
  const auto variant = kVariants.find(specimen.name().substr(0, 4));
  if (variant == kVariants.end()) return std::nullopt;
  int repetition = kOnce;
  if (specimen.encoding.prefix == kPrefixF3) repetition = kRepeatWhileEqual;
  if (specimen.encoding.prefix == kPrefixF2) repetition = kRepeatWhileUnequal;
  return Draft(specimen, kOpString, variant->second)
      .size(specimen.instruction.operand_width / 8)
      .detail(repetition)
      .with(kNeedsAddress64)
      .form();
}

/// Those with one operand, or with a condition.
std::optional<Form> special_form(const Specimen& specimen) {
  const Operand& first = specimen.operands.front();
  const auto on_accumulator = [&](Operation operation, int variant) {
    return Draft(specimen, operation, variant).left_register(0).right(first).size(first.size / 8).form();
  };
  switch (specimen.instruction.meta.category) {
    case ZYDIS_CATEGORY_STRINGOP:
      return string_form(specimen);
    case ZYDIS_CATEGORY_SETCC:
      return Draft(specimen, kOpSetIf).target(first).conditional().form();
    case ZYDIS_CATEGORY_CMOV:
      return Draft(specimen, kOpMoveIf).binary(visible_operands(specimen)).conditional().form();
    default:
      break;
  }
  switch (specimen.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
      return Draft(specimen, kOpMove).target(first).right(specimen.operands.at(1)).source_size(8).address_only().form();
    case ZYDIS_MNEMONIC_NEG:
      return Draft(specimen, kOpAdd, kSubtraction).target(first).right(first).form();
    case ZYDIS_MNEMONIC_NOT:
      return Draft(specimen, kOpOrXor, kXor).target(first).left(first).right_constant(-1).form();
    case ZYDIS_MNEMONIC_BSWAP:
      if (first.size == 16) return std::nullopt;  // undefined
      return Draft(specimen, kOpBits, kSwapBytes).target(first).right(first).form();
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

std::optional<Form> integer_form(const Specimen& specimen) {
  if (specimen.operands.empty()) return std::nullopt;
  const auto rule = kRules.find(specimen.name());
  const bool is_widening = specimen.name() == "imul" && visible_operands(specimen).size() == 1;
  if (rule == kRules.end() || is_widening) return special_form(specimen);
  Draft draft = follow(rule->second, specimen);
  const bool reaches_beyond =
      rule->second.operation == kOpBitTest && is_memory(specimen.operands.at(0)) && is_general(specimen.operands.at(1));
  if (reaches_beyond) draft.address_only();
  return draft.form();
}

std::optional<Form> mask_form(const Specimen& specimen) {
  const std::string_view name = specimen.name();
  const auto rule = kMaskRules.find(name.substr(0, name.size() - 1));
  const std::size_t log_size = std::string_view("bwdq").find(name.back());
  if (rule == kMaskRules.end() || log_size == std::string_view::npos) return std::nullopt;
  const int size = 1 << log_size;
  return follow(rule->second, specimen).size(size).source_size(size).form();
}

}  // namespace cfgprof::lookahead
