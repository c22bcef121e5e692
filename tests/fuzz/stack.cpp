// Any bytes as a binary's unwind tables and as the stack that they unwind, and as the kernel's symbols.

#include "binary/unwind/stack_walk.h"
#include "collect/kernel/kernel_names.h"
#include "input.h"

namespace cfgprof::test {
namespace {

void unwind_in(FrameRules& rules, const LoadSegment& code, ByteView bytes) {
  constexpr std::uint64_t kStackStart = 1 << 20;
  constexpr std::uint64_t kPlaces = 64;
  const FrameRegisters& registers = host_isa().traits().frame_registers;
  // Every word is taken for an address in the file's code, so that a walk goes on.
  const auto find_place = [&](RuntimeAddress address) {
    return std::optional(PlaceInFile{&rules, code.offset + (raw(address) % code.size)});
  };
  for (std::uint64_t place = 0; place < kPlaces; ++place) {
    ThreadState thread{.stack = bytes.last(std::min<std::size_t>(bytes.size(), 512))};
    for (std::size_t number = 0; number < registers.perf_numbers.size(); ++number) {
      thread.registers.set(number, kStackStart + (number == registers.stack_pointer ? 0 : 8 * place));
    }
    thread.registers.set(registers.program_counter, code.size / kPlaces * place);
    require(walk_stack(thread, registers, find_place).callers.size() <= UnwoundStack::kMaxCallers, "a walk ends");
  }
}

void read_as_binary(ByteView bytes) {
  Result<ElfImage> image = ElfImage::open(file_holding(bytes), "input");
  if (!image) return;
  const std::vector<LoadSegment> segments(image->segments().begin(), image->segments().end());
  const auto code =
      std::ranges::find_if(segments, [](const LoadSegment& each) { return each.executable && each.size > 0; });
  const Result<std::unique_ptr<FrameRules>> rules = FrameRules::open(std::move(*image));
  if (rules && code != segments.end()) unwind_in(**rules, *code, bytes);
}

void read_as_symbols(ByteView bytes) {
  KernelSymbols symbols = KernelSymbols::read(file_holding(bytes));
  const RuntimeAddress text = symbols.address_of("_stext").value_or(RuntimeAddress{});
  KernelNames names;
  names.set_symbols(std::move(symbols));
  for (std::uint64_t distance = 0; distance < 4096; distance += 64) names.offset_of(text + distance);
  for (const NamedFunction& function : names.take_used()) {
    require(!function.name.empty() && function.start == function_slot(function.name), "a function has its name's slot");
  }
}

}  // namespace
}  // namespace cfgprof::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cfgprof::test::read_as_binary({data, size});
  cfgprof::test::read_as_symbols({data, size});
  return 0;
}
