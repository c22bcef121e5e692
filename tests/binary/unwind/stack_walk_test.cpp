#include "binary/unwind/stack_walk.h"

#include <dwarf.h>

#include <random>

#include "support/catch.h"

namespace cfgprof::test {
namespace {

constexpr std::uint64_t kStackStart = 0x7000;
constexpr std::uint64_t kCodeStart = 0x1000;

const FrameRegisters& frame_registers() { return host_isa().traits().frame_registers; }

ThreadState thread_on(const std::vector<std::uint64_t>& words, std::uint64_t frame_pointer) {
  ThreadState thread{.stack = {reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * sizeof words[0]}};
  thread.registers.set(frame_registers().program_counter, kCodeStart);
  thread.registers.set(frame_registers().stack_pointer, kStackStart);
  thread.registers.set(frame_registers().frame_pointer, frame_pointer);
  return thread;
}

UnwoundStack walk_jit_code(const std::vector<std::uint64_t>& words, std::uint64_t frame_pointer) {
  return walk_stack(thread_on(words, frame_pointer), frame_registers(), [](RuntimeAddress address) {
    return raw(address) - kCodeStart < 0x1000 ? std::optional(PlaceInFile{}) : std::nullopt;
  });
}

TEST_CASE("frame pointers lead through code with no file, and the end says why they stopped") {
  const std::vector<RuntimeAddress> callers{RuntimeAddress{0x1100}, RuntimeAddress{0x1200}};
  const UnwoundStack beyond = walk_jit_code({kStackStart + 16, 0x1101, kStackStart + 800, 0x1201}, kStackStart);
  CHECK(beyond.callers == callers);
  CHECK(beyond.end == StackEnd::CopyEnded);
  // Code may use that register for anything, so a zero is no sign of the thread's start.
  const UnwoundStack zero = walk_jit_code({kStackStart + 16, 0x1101, 0, 0x1201}, kStackStart);
  CHECK(zero.callers == callers);
  CHECK(zero.end == StackEnd::NoRules);
}

TEST_CASE("any stack ends, with no more callers than it has words, and all of them in code") {
  std::mt19937_64 random(3);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::uint64_t> words(random() % 24);
    for (std::uint64_t& word : words)
      word = random() % 2 == 0 ? kStackStart + (8 * (random() % 24)) : kCodeStart + (random() % 0x1100);
    const UnwoundStack stack = walk_jit_code(words, kStackStart + (8 * (random() % 4)));
    REQUIRE(stack.callers.size() <= words.size());
    REQUIRE(stack.end != StackEnd::Whole);
    for (const RuntimeAddress caller : stack.callers) REQUIRE(raw(caller) - kCodeStart < 0x1000);
  }
}

TEST_CASE("a register that an epilogue has popped keeps its value, though its rule lags behind") {
  const FrameRegisters& registers = frame_registers();
  const auto below_frame = [](std::uint64_t bytes) { return RuleValue{.offset = 0 - bytes}; };
  const FrameRule rule{
      .frame_address = {.expression = {{DW_OP_bregx, registers.stack_pointer, 8}}},
      .saved = {{registers.frame_pointer, true, below_frame(16)}, {registers.program_counter, true, below_frame(8)}}};
  const std::vector<std::uint64_t> words{0x1234};
  const ThreadState thread = thread_on(words, 99);
  StackMemory memory(kStackStart, thread.stack);
  const RegisterValues caller = apply_rule(rule, thread.registers, registers, memory);
  CHECK(caller.get(registers.program_counter) == 0x1234U);
  CHECK(caller.get(registers.stack_pointer) == kStackStart + 8);
  CHECK(caller.get(registers.frame_pointer) == 99U);
  CHECK_FALSE(memory.was_exceeded());
}

}  // namespace
}  // namespace cfgprof::test
