#include "form_trial.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "xsave_area.h"

namespace cfgprof::test {
namespace {

constexpr U64 kTrialPage = 4096;
constexpr std::size_t kLineWords = kLineSize / 8;

/// Maps the pages low enough for a 32-bit absolute address to reach them.
U8* map_pages() {
  auto* pages =
      static_cast<U8*>(::mmap(nullptr, 4 * kTrialPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0));
  ::mprotect(pages, kTrialPage, PROT_READ | PROT_WRITE | PROT_EXEC);
  ::mprotect(pages + 2 * kTrialPage, kTrialPage, PROT_READ | PROT_WRITE);
  return pages;
}

int read_pages(void* pages, void* to, U32 size, U64 address) {
  const U64 offset = address - reinterpret_cast<U64>(pages);
  if ((offset & ~(2 * kTrialPage)) >= kTrialPage || offset % kTrialPage + size > kTrialPage) return 0;
  std::memcpy(to, reinterpret_cast<const void*>(address), size);
  return 1;
}

bool any_set(std::span<const U64> words) {
  return std::ranges::any_of(words, [](U64 word) { return word != 0; });
}

}  // namespace

FormTrial::FormTrial(Random& random)
    : random_(random),
      states_(random),
      code_(map_pages()),
      data_(reinterpret_cast<U64*>(code_ + 2 * kTrialPage), kTrialPage / 8),
      interpreter_(new_interpreter(read_pages, code_)) {}

FormTrial::~FormTrial() { ::munmap(code_, 4 * kTrialPage); }

Verdict FormTrial::run(Instruction instruction, Inputs inputs) {
  // Use few addresses, so that the step cache always holds another instruction for this one. Some are at the end of the
  // page.
  const std::size_t length = instruction.decoded.length;
  const std::size_t offset = random_.one_in(8) ? kTrialPage - length : random_.below(4);
  Registers state{.ip = reinterpret_cast<U64>(code_ + offset),
                  .fs_base = reinterpret_cast<U64>(__builtin_thread_pointer())};
  states_.fill(state, data_, instruction);
  std::copy_n(instruction.bytes.begin(), std::min<U64>(instruction.bytes.size(), kTrialPage - offset), code_ + offset);
  const Registers start = state;

  begin(start, inputs);
  const bool repeats = instruction.decoded.meta.category == ZYDIS_CATEGORY_STRINGOP;
  TraceEnd end = kGoingOn;
  Prediction prediction{};
  do {
    end = interpret_step(interpreter_.get());
    get_prediction(interpreter_.get(), &prediction);
  } while (repeats && end == kGoingOn && prediction.values.ip == start.ip);
  if (end != kGoingOn && end != kEndFault) return Verdict::Refused;
  // The CPU is about to change what the interpreter has not yet copied.
  for (std::size_t at = 0; at < data_.size(); at += kLineWords) {
    line_of(interpreter_.get(), reinterpret_cast<U64>(&data_[at]));
  }

  const int signal = RealCpu::run(state, states_.mxcsr(), repeats);
  if (signal != SIGTRAP) {
    if (signal != SIGFPE || end == kEndFault || inputs == Inputs::PartlyUnknown) {
      return signal == SIGILL ? Verdict::Absent : Verdict::Faulted;
    }
    mismatch_ = " only the CPU faults;";
  } else if (end == kEndFault) {
    mismatch_ = " only the interpreter faults;";
  } else if (const Verdict verdict = compare(state, instruction.decoded.cpu_flags->undefined);
             verdict != Verdict::Wrong) {
    return verdict;
  }
  mismatch_ = fmt::format("{}:{} from flags {:#x} and registers {:#x}", disassemble(instruction.bytes, start.ip),
                          mismatch_, start.rflags, fmt::join(start.general, " "));
  return Verdict::Wrong;
}

void FormTrial::begin(const Registers& start, Inputs inputs) {
  begin_interpreting(interpreter_.get(), &start);
  Prediction prediction{.values = start};
  if (inputs == Inputs::PartlyUnknown) {
    auto& [values, unknown] = prediction;
    unknown.rflags = random_.word() & random_.word() & kConditionFlags;
    values.rflags ^= unknown.rflags & random_.word();
    states_.make_partly_unknown(values.general, unknown.general);
    states_.make_partly_unknown(values.masks, unknown.masks);
    for (int n = 0; n < 32; ++n) {
      if (random_.one_in(2)) states_.make_partly_unknown(values.vectors[n], unknown.vectors[n]);
    }
    for (std::size_t at = data_.size() / 2; at < data_.size() / 2 + 3 * kLineWords; at += kLineWords) {
      U64* line = line_of(interpreter_.get(), reinterpret_cast<U64>(&data_[at]));
      if (random_.one_in(2)) states_.make_partly_unknown({line, kLineWords}, {line + kLineWords, kLineWords});
    }
  }
  set_prediction(interpreter_.get(), &prediction);
}

Verdict FormTrial::compare(const Registers& actual, U64 undefined_flags) {
  Prediction prediction{};
  get_prediction(interpreter_.get(), &prediction);
  const Registers& unknown = prediction.unknown;
  bool has_unknown_bits =
      any_set(unknown.general) || any_set(unknown.masks) || (unknown.rflags & ~undefined_flags) != 0;
  for (const auto& vector : unknown.vectors) has_unknown_bits = has_unknown_bits || any_set(vector);
  mark_absent_registers_unknown(prediction);
  mismatch_ = describe_mismatch(prediction, actual);
  for (std::size_t at = 0; at < data_.size(); at += kLineWords) {
    const U64* line = line_of(interpreter_.get(), reinterpret_cast<U64>(&data_[at]));
    has_unknown_bits = has_unknown_bits || any_set({line + kLineWords, kLineWords});
    for (std::size_t word = 0; word < kLineWords; ++word) {
      if (((line[word] ^ data_[at + word]) & ~line[kLineWords + word]) == 0) continue;
      mismatch_ +=
          fmt::format(" memory at {} is {:#x}, not {:#x};", fmt::ptr(&data_[at + word]), data_[at + word], line[word]);
    }
  }
  if (!mismatch_.empty()) return Verdict::Wrong;
  return has_unknown_bits ? Verdict::PartlyKnown : Verdict::Known;
}

}  // namespace cfgprof::test
