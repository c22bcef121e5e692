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

/// Low enough for an absolute address to reach them.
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
  // Few addresses, so that the cache of steps always holds something else for this one. Some end the page.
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
  Belief belief{};
  do {
    end = interpret_step(interpreter_.get());
    get_belief(interpreter_.get(), &belief);
  } while (repeats && end == kGoingOn && belief.values.ip == start.ip);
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
    complaint_ = " only the CPU faults;";
  } else if (end == kEndFault) {
    complaint_ = " only the interpreter faults;";
  } else if (const Verdict verdict = compare(state, instruction.decoded.cpu_flags->undefined);
             verdict != Verdict::Wrong) {
    return verdict;
  }
  complaint_ = fmt::format("{}:{} from flags {:#x} and registers {:#x}", disassemble(instruction.bytes, start.ip),
                           complaint_, start.rflags, fmt::join(start.general, " "));
  return Verdict::Wrong;
}

void FormTrial::begin(const Registers& start, Inputs inputs) {
  begin_interpreting(interpreter_.get(), &start);
  Belief belief{.values = start};
  if (inputs == Inputs::PartlyUnknown) {
    auto& [values, unknown] = belief;
    unknown.rflags = random_.word() & random_.word() & kConditionFlags;
    values.rflags ^= unknown.rflags & random_.word();
    states_.obscure(values.general, unknown.general);
    states_.obscure(values.masks, unknown.masks);
    for (int n = 0; n < 32; ++n) {
      if (random_.one_in(2)) states_.obscure(values.vectors[n], unknown.vectors[n]);
    }
    for (std::size_t at = data_.size() / 2; at < data_.size() / 2 + 3 * kLineWords; at += kLineWords) {
      U64* line = line_of(interpreter_.get(), reinterpret_cast<U64>(&data_[at]));
      if (random_.one_in(2)) states_.obscure({line, kLineWords}, {line + kLineWords, kLineWords});
    }
  }
  set_belief(interpreter_.get(), &belief);
}

Verdict FormTrial::compare(const Registers& truth, U64 undefined_flags) {
  Belief belief{};
  get_belief(interpreter_.get(), &belief);
  const Registers& unknown = belief.unknown;
  bool in_doubt = any_set(unknown.general) || any_set(unknown.masks) || (unknown.rflags & ~undefined_flags) != 0;
  for (const auto& vector : unknown.vectors) in_doubt = in_doubt || any_set(vector);
  forget_absent_registers(belief);
  complaint_ = contradiction(belief, truth);
  for (std::size_t at = 0; at < data_.size(); at += kLineWords) {
    const U64* line = line_of(interpreter_.get(), reinterpret_cast<U64>(&data_[at]));
    in_doubt = in_doubt || any_set({line + kLineWords, kLineWords});
    for (std::size_t word = 0; word < kLineWords; ++word) {
      if (((line[word] ^ data_[at + word]) & ~line[kLineWords + word]) == 0) continue;
      complaint_ +=
          fmt::format(" memory at {} is {:#x}, not {:#x};", fmt::ptr(&data_[at + word]), data_[at + word], line[word]);
    }
  }
  if (!complaint_.empty()) return Verdict::Wrong;
  return in_doubt ? Verdict::PartlyKnown : Verdict::Known;
}

}  // namespace cfgprof::test
