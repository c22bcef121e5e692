// Writes the interpreter's table of forms, as a C initialiser, by asking Zydis about every encoding.

#include <bit>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>

#include "rules.h"

namespace cfgprof::lookahead {
namespace {

constexpr int kSelectors = 16;
using Packed = std::array<U8, sizeof(Form)>;
/// The forms of one opcode, for each value of the selector.
using Selection = std::array<Packed, kSelectors>;

Packed packed(const Form& form) { return std::bit_cast<Packed>(form); }

U8 latency_of(const Action& action) {
  switch (action.operation) {
    case kOpMove:
    case kOpVectorMove:
      return action.access == kAccessNone || action.access == kAccessRead ? 0 : 1;
    case kOpMultiply:
    case kOpWideMultiply:
    case kOpLanesToMask:
    case kOpReadCounter:
    case kOpClobber:
      return 3;
    case kOpScalar:
    case kOpPackedFloats:
      return action.variant == kFloatDivide || action.variant == kFloatRoot ? 13 : 3;
    case kOpDivide:
      return 15;
    default:
      return 1;
  }
}

Form form_of(const SampleInstruction& sample) {
  const ZydisInstructionEncoding encoding = sample.instruction.encoding;
  if (encoding == ZYDIS_INSTRUCTION_ENCODING_XOP || encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW) {
    return bare_form(kOpUnsupported);
  }
  for (const auto rule : {control_form, integer_form, mask_form, vector_form, clobber_form}) {
    if (auto form = rule(sample)) {
      form->latency = latency_of(form->action);
      return *form;
    }
  }
  return bare_form(kOpUnsupported);
}

/// The table is not indexed by ModRM's rm, so all the instructions that differ only in it must have the same form.
Packed form_of(const Encoding& encoding) {
  if (is_prefix_byte(encoding)) return packed(bare_form(kOpPrefix));
  const Packed unsupported = packed(bare_form(kOpUnsupported));
  std::optional<Packed> agreed;
  for (int rm = 0; rm < (encoding.has_register_rm() ? 8 : 1); ++rm) {
    const auto sample = make_sample(encoding, rm);
    if (!sample) continue;
    const Packed form = packed(form_of(*sample));
    if (sample->instruction.mnemonic == ZYDIS_MNEMONIC_RDTSCP) return form;  // which checks rm itself
    if (agreed && form != *agreed) return unsupported;
    agreed = form;
  }
  return agreed.value_or(unsupported);
}

/// The bits of the selector on which the form depends.
int mask_of(const Selection& selection) {
  for (const int mask : {0, 8, 7}) {
    bool suffices = true;
    for (int selector = 0; selector < kSelectors; ++selector) {
      suffices = suffices && selection.at(selector) == selection.at(selector & mask);
    }
    if (suffices) return mask;
  }
  return kSelectors - 1;
}

/// Packs selections into one list of forms, overlapping them wherever they agree or leave gaps.
class FormList {
 public:
  std::optional<U16> entry_for(const Selection& selection) {
    if (const auto known = entries_.find(selection); known != entries_.end()) return known->second;
    const int mask = mask_of(selection);
    for (int first = 0; first + mask < kMaxForms; ++first) {
      if (!fits(selection, mask, first)) continue;
      for (int selector = 0; selector < kSelectors; ++selector)
        forms_.at(first + (selector & mask)) = selection.at(selector);
      return entries_[selection] = static_cast<U16>(first * kSelectors + mask);
    }
    return std::nullopt;
  }

  Form at(int number) const { return std::bit_cast<Form>(forms_.at(number).value_or(Packed{})); }

 private:
  bool fits(const Selection& selection, int mask, int first) const {
    for (int selector = 0; selector < kSelectors; ++selector) {
      const auto& form = forms_.at(first + (selector & mask));
      if (form && *form != selection.at(selector)) return false;
    }
    return true;
  }

  std::vector<std::optional<Packed>> forms_{kMaxForms};
  std::map<Selection, U16> entries_;
};

void fill_places(FormTable& table) {
  for (const int has_rex : {0, 1}) {
    U16* places = table.places[has_rex];
    for (int number = 0; number < 32; ++number) {
      const bool is_high_byte = has_rex == 0 && number / 4 == 1;
      places[kClassGeneral + number] = static_cast<U16>(PLACE_OF_REGISTER(number));
      places[kClassByte + number] =
          static_cast<U16>(is_high_byte ? PLACE_OF_REGISTER(number - 4) + 1 : PLACE_OF_REGISTER(number));
      places[kClassVector + number] = static_cast<U16>(kPlaceVectors + number * kCellSize);
      places[kClassMask + number] = static_cast<U16>(kPlaceMasks + number % 8 * 8);
    }
    places[kClassZero] = kPlaceZero;
    places[kClassImmediate] = kPlaceImmediate;
    places[kClassDiscard] = kPlaceDiscard;
  }
}

bool fill_forms(FormTable& table) {
  FormList forms;
  for (int index = 0; index < kRowCount * 256; ++index) {
    const int row = index / 256;
    Encoding encoding{
        .space = row / 32, .map = row / 8 % 4, .prefix = row / 2 % 4, .wide = row % 2, .opcode = index % 256};
    Selection selection;
    for (encoding.selector = 0; encoding.selector < kSelectors; ++encoding.selector) {
      selection.at(encoding.selector) = form_of(encoding);
    }
    const auto entry = forms.entry_for(selection);
    if (!entry) return false;
    table.entries[ROW_OF(encoding.space, encoding.map, encoding.prefix, encoding.wide) * 256 + encoding.opcode] =
        *entry;
  }
  for (int number = 0; number < kMaxForms; ++number) table.forms[number] = forms.at(number);
  return true;
}

}  // namespace
}  // namespace cfgprof::lookahead

int main(int count, char** arguments) {
  using namespace cfgprof::lookahead;
  if (count != 2) {
    std::cerr << "usage: translator OUTPUT\n";
    return 2;
  }
  const auto table = std::make_unique<FormTable>();
  fill_places(*table);
  if (!fill_forms(*table)) {
    std::cerr << "translator: there are more forms than kMaxForms\n";
    return 1;
  }
  std::ofstream out(arguments[1]);
  using Words = std::array<U64, sizeof(FormTable) / sizeof(U64)>;
  for (const U64 word : std::bit_cast<Words>(*table)) out << word << "U,\n";
  return out.flush() ? 0 : 1;
}
