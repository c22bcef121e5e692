// SSE, AVX and AVX-512: what string functions, copies and floating point need.

#include <functional>
#include <map>
#include <string>

#include "rules.h"

namespace cfgprof::lookahead {
namespace {

/// The operands are registers and memory, without the immediate.
using Operands = std::vector<Operand>;
using VectorRule = std::function<std::optional<Form>(const SampleInstruction&, const Operands&)>;
using Rules = std::map<std::string, VectorRule, std::less<>>;

constexpr int kBlockSize = 16;
constexpr int kEqual = 0;  // predicates of vpcmp
constexpr int kGreater = 6;

struct Lanes {
  const char* suffix;
  int size;
};
constexpr std::array<Lanes, 4> kIntegers = {{{"b", 1}, {"w", 2}, {"d", 4}, {"q", 8}}};
constexpr std::array<Lanes, 2> kFloats = {{{"s", 4}, {"d", 8}}};

FormBuilder& set_full_width(FormBuilder& builder, const SampleInstruction& sample, int lane) {
  return builder.size(sample.vector_size()).source_size(sample.vector_size()).lane_size(lane).with(kTakesMask);
}

VectorRule move(int lane) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    return set_full_width(FormBuilder(sample, kOpVectorMove).target(operands.at(0)).right(operands.at(1)), sample, lane)
        .form();
  };
}

FormBuilder lanewise(const SampleInstruction& sample, const Operands& operands, int variant, int lane) {
  FormBuilder builder(sample, is_mask(operands.at(0)) ? kOpLanesToMask : kOpLanes, variant);
  set_full_width(builder.binary(operands), sample, lane);
  const bool cancels =
      variant == kLaneXor || variant == kLaneAndNot || variant == kLaneSubtract || variant == kLaneCompare;
  return cancels ? builder.with(kSameMeansZero) : builder;
}

VectorRule lanes(int variant, int lane, int signedness = kUnsigned, int predicate = 0) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    return lanewise(sample, operands, variant, lane).detail(signedness).immediate(predicate).form();
  };
}

/// An operation on the last operand alone, which may be the target itself.
VectorRule unary(Operation operation, int variant, int lane, int source_size = 0) {
  return [=](const SampleInstruction& sample, const Operands& operands) -> std::optional<Form> {
    const bool shifts = operation == kOpLanes && variant >= kLaneShiftLeft && variant <= kLaneShiftRightSigned;
    if (shifts && sample.immediate_size == 0) return std::nullopt;
    FormBuilder builder(sample, operation, variant);
    set_full_width(builder.target(operands.front()).right(operands.back()), sample, lane);
    if (operation == kOpPermute && variant == kShuffle) builder.left(operands.back());
    return (source_size != 0 ? builder.source_size(source_size) : builder).form();
  };
}

VectorRule permute(int variant, int lane) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    return set_full_width(FormBuilder(sample, kOpPermute, variant).binary(operands), sample, lane).form();
  };
}

VectorRule insert(int piece, int position = 0, int source_offset = 0) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    const int size = piece < kBlockSize ? kBlockSize : sample.vector_size();
    return FormBuilder(sample, kOpInsert)
        .binary(operands)
        .size(size)
        .source_size(piece)
        .immediate(position)
        .detail(source_offset)
        .form();
  };
}

VectorRule extract(int piece, int position = 0) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    const int size = piece < kBlockSize ? kBlockSize : sample.vector_size();
    return FormBuilder(sample, kOpExtract)
        .target(operands.at(0))
        .right(operands.at(1))
        .size(piece)
        .source_size(size)
        .immediate(position)
        .form();
  };
}

/// Zeroes the rest of a vector register.
VectorRule move_low(int size) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    return FormBuilder(sample, is_vector(operands.at(0)) ? kOpVectorMove : kOpMove)
        .target(operands.at(0))
        .right(operands.at(1))
        .size(size)
        .source_size(size)
        .form();
  };
}

VectorRule move_scalar(int size) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    const bool merges = is_vector(operands.front()) && is_vector(operands.back());
    return (merges ? insert(size) : move_low(size))(sample, operands);
  };
}

VectorRule move_half(int position) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    return (is_memory(operands.at(0)) ? extract(8, position) : insert(8, position))(sample, operands);
  };
}

VectorRule comparison(Operation operation, int lane) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    const int size = operation == kOpVectorTest ? sample.vector_size() : kBlockSize;
    return FormBuilder(sample, operation).comparing(operands.at(0), operands.at(1)).size(size).lane_size(lane).form();
  };
}

VectorRule scalar(int variant, int lane, int source_size) {
  return [=](const SampleInstruction& sample, const Operands& operands) -> std::optional<Form> {
    if (is_mask(operands.at(0))) return std::nullopt;
    FormBuilder builder(sample, kOpScalar, variant);
    builder.binary(operands).size(kBlockSize).lane_size(lane);
    if (variant == kFloatPredicate) builder.detail(sample.encoding.is_legacy() ? 7 : 15);
    return (source_size != 0 ? builder.source_size(source_size) : builder).form();
  };
}

VectorRule packed(int variant, int lane, int source_size) {
  return [=](const SampleInstruction& sample, const Operands& operands) -> std::optional<Form> {
    if (sample.vector_size() != kBlockSize || sample.encoding.space >= kSpaceEvex) return std::nullopt;
    std::optional<Form> form = scalar(variant, lane, source_size)(sample, operands);
    if (form) form->action.operation = kOpPackedFloats;
    return form;
  };
}

VectorRule with_detail(const VectorRule& rule, int detail) {
  return [=](const SampleInstruction& sample, const Operands& operands) {
    std::optional<Form> form = rule(sample, operands);
    if (form) form->action.detail = static_cast<U16>(detail);
    return form;
  };
}

void add_moves(Rules& rules) {
  for (const char* name : {"movdqa", "movdqu", "lddqu", "movntdq", "movntdqa", "movdqa64", "movdqu64"})
    rules[name] = move(8);
  rules["movdqu8"] = move(1);
  rules["movdqu16"] = move(2);
  rules["movdqu32"] = rules["movdqa32"] = move(4);
  rules["movd"] = move_low(4);
  rules["movq"] = move_low(8);
  rules["movlhps"] = insert(8, 1);
  rules["movhlps"] = insert(8, 0, 8);
  rules["extractps"] = extract(4);
  rules["movddup"] = [](const SampleInstruction& sample, const Operands& operands) {
    return sample.vector_size() == kBlockSize ? unary(kOpLanes, kLaneBroadcast, 8, 8)(sample, operands) : std::nullopt;
  };
  for (const std::string kind : {"i", "f"}) {
    for (const auto& [shape, size] : {Lanes{"128", 16}, {"32x4", 16}, {"64x2", 16}, {"32x8", 32}, {"64x4", 32}}) {
      rules["insert" + kind + shape] = insert(size);
      rules["extract" + kind + shape] = extract(size);
      rules["broadcast" + kind + shape] = unary(kOpLanes, kLaneCopy, shape[0] == '3' ? 4 : 8, size);
    }
  }
}

void add_integer_lanes(Rules& rules, const std::string& suffix, int lane) {
  rules["padd" + suffix] = lanes(kLaneAdd, lane);
  rules["psub" + suffix] = lanes(kLaneSubtract, lane);
  rules["pcmpeq" + suffix] = lanes(kLaneCompare, lane, kSigned, kEqual);
  rules["pcmpgt" + suffix] = lanes(kLaneCompare, lane, kSigned, kGreater);
  rules["pcmp" + suffix] = lanes(kLaneCompare, lane, kSigned);
  rules["pcmpu" + suffix] = lanes(kLaneCompare, lane, kUnsigned);
  rules["ptestm" + suffix] = lanes(kLaneAnyInCommon, lane);
  rules["ptestnm" + suffix] = lanes(kLaneNoneInCommon, lane);
  rules["pminu" + suffix] = lanes(kLaneMinimum, lane, kUnsigned);
  rules["pmins" + suffix] = lanes(kLaneMinimum, lane, kSigned);
  rules["pmaxu" + suffix] = lanes(kLaneMaximum, lane, kUnsigned);
  rules["pmaxs" + suffix] = lanes(kLaneMaximum, lane, kSigned);
  rules["pternlog" + suffix] = lanes(kLaneTernary, lane);
  rules["psll" + suffix] = unary(kOpLanes, kLaneShiftLeft, lane);
  rules["psrl" + suffix] = unary(kOpLanes, kLaneShiftRight, lane);
  rules["psra" + suffix] = unary(kOpLanes, kLaneShiftRightSigned, lane);
  rules["pbroadcast" + suffix] = unary(kOpLanes, kLaneBroadcast, lane, lane);
  rules["pmov" + suffix + "2m"] = unary(kOpLanesToMask, kLaneCopy, lane);
  rules["pinsr" + suffix] = insert(lane);
  rules["pextr" + suffix] = extract(lane);
}

void add_floats(Rules& rules, const std::string& suffix, int lane) {
  for (const char* name : {"movap", "movup", "movntp"}) rules[name + suffix] = move(lane);
  rules["movs" + suffix] = move_scalar(lane);
  rules["movlp" + suffix] = move_half(0);
  rules["movhp" + suffix] = move_half(1);
  rules["movmskp" + suffix] = unary(kOpLanesToMask, kLaneCopy, lane);
  rules["broadcasts" + suffix] = unary(kOpLanes, kLaneBroadcast, lane, lane);
  rules["unpcklp" + suffix] = permute(kUnpackLow, lane);
  rules["unpckhp" + suffix] = permute(kUnpackHigh, lane);
  rules["shufp" + suffix] = permute(kShuffle, lane);
  for (const auto& [name, variant] : {std::pair<std::string, int>{"add", kFloatAdd},
                                      {"sub", kFloatSubtract},
                                      {"mul", kFloatMultiply},
                                      {"div", kFloatDivide},
                                      {"min", kFloatMinimum},
                                      {"max", kFloatMaximum},
                                      {"cmp", kFloatPredicate},
                                      {"round", kFloatRound},
                                      {"sqrt", kFloatRoot}}) {
    rules[std::string(name).append("s").append(suffix)] = scalar(variant, lane, lane);
    rules[std::string(name).append("p").append(suffix)] = packed(variant, lane, lane);
  }
  rules["cvtsi2s" + suffix] = scalar(kFloatFromInteger, lane, 0);
  rules["comis" + suffix] = rules["ucomis" + suffix] = comparison(kOpScalarCompare, lane);
  rules["cvtts" + suffix + "2si"] = [=](const SampleInstruction& sample, const Operands& operands) {
    return FormBuilder(sample, kOpScalarToInteger)
        .target(operands.at(0))
        .right(operands.at(1))
        .source_size(lane)
        .form();
  };
}

/// The last of a mnemonic's three digits is the operand that is added.
void add_fused(Rules& rules, const std::string& suffix, int lane) {
  using Part = std::pair<std::string, int>;
  for (const auto& [stem, signs] : {Part{"fmadd", 0},
                                    {"fmsub", kNegatesAddend},
                                    {"fnmadd", kNegatesProduct},
                                    {"fnmsub", kNegatesProduct | kNegatesAddend}}) {
    for (const auto& [digits, addend] : {Part{"231", kTarget}, {"132", kLeft}, {"213", kRight}}) {
      const std::string name = stem + digits;
      rules[std::string(name).append("s").append(suffix)] =
          with_detail(scalar(kFloatFused, lane, lane), signs | addend);
      rules[std::string(name).append("p").append(suffix)] =
          with_detail(packed(kFloatFused, lane, lane), signs | addend);
    }
  }
}

void add_logic(Rules& rules, const std::string& name, int variant) {
  rules["p" + name] = rules["p" + name + "q"] = rules[name + "pd"] = lanes(variant, 8);
  rules["p" + name + "d"] = rules[name + "ps"] = lanes(variant, 4);
}

Rules make_rules() {
  Rules rules;
  add_moves(rules);
  for (const auto& [suffix, lane] : kIntegers) add_integer_lanes(rules, suffix, lane);
  for (const auto& [suffix, lane] : kFloats) {
    add_floats(rules, suffix, lane);
    add_fused(rules, suffix, lane);
  }
  add_logic(rules, "and", kLaneAnd);
  add_logic(rules, "andn", kLaneAndNot);
  add_logic(rules, "or", kLaneOr);
  add_logic(rules, "xor", kLaneXor);
  for (const auto& [suffix, lane] : {Lanes{"bw", 1}, {"wd", 2}, {"dq", 4}, {"qdq", 8}}) {
    rules[std::string("punpckl") + suffix] = permute(kUnpackLow, lane);
    rules[std::string("punpckh") + suffix] = permute(kUnpackHigh, lane);
  }
  rules["pshufd"] = unary(kOpPermute, kShuffle, 4);
  rules["pshuflw"] = unary(kOpPermute, kShuffleLowWords, 2);
  rules["pshufhw"] = unary(kOpPermute, kShuffleHighWords, 2);
  rules["pshufb"] = permute(kShuffleBytes, 1);
  rules["palignr"] = permute(kAlignBytes, 1);
  rules["pslldq"] = unary(kOpPermute, kBytesLeft, 1);
  rules["psrldq"] = unary(kOpPermute, kBytesRight, 1);
  rules["pmovmskb"] = unary(kOpLanesToMask, kLaneCopy, 1);
  rules["ptest"] = comparison(kOpVectorTest, 8);
  rules["pcmpistri"] = comparison(kOpStringIndex, 1);
  rules["cvtss2sd"] = scalar(kFloatResize, 8, 4);
  rules["cvtsd2ss"] = scalar(kFloatResize, 4, 8);
  rules["cvtdq2ps"] = packed(kFloatFromInteger, 4, 4);
  rules["cvtdq2pd"] = packed(kFloatFromInteger, 8, 4);
  rules["cvttps2dq"] = packed(kFloatToInteger, 4, 4);
  rules["cvttpd2dq"] = packed(kFloatToInteger, 4, 8);
  rules["cvtps2pd"] = packed(kFloatResize, 8, 4);
  rules["cvtpd2ps"] = packed(kFloatResize, 4, 8);
  rules["zeroupper"] = [](const SampleInstruction& sample, const Operands&) {
    return FormBuilder(sample, kOpZeroUpper).form();
  };
  return rules;
}

}  // namespace

std::optional<Form> vector_form(const SampleInstruction& sample) {
  static const Rules rules = make_rules();
  const auto rule = rules.find(sample.name());
  if (rule == rules.end() || sample.instruction.meta.category == ZYDIS_CATEGORY_STRINGOP) return std::nullopt;
  Operands operands = visible_operands(sample);
  std::erase_if(operands, is_immediate);
  return rule->second(sample, operands);
}

}  // namespace cfgprof::lookahead
