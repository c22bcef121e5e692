#pragma once

#include <unicorn/unicorn.h>

#include <cstdint>
#include <memory>
#include <span>

#include "native_interpreter.h"

namespace cfgprof::test {

/// Unicorn's CPU, which owes nothing to the interpreter, and an interpreter that reads the same memory.
class Emulator {
 public:
  static constexpr U64 kFirstAddress = 0x10000;

  /// `model` is a UC_CPU_ARM64_*. Memory lasts from kFirstAddress to `end`.
  Emulator(int model, U64 end);
  Emulator(const Emulator&) = delete;
  Emulator& operator=(const Emulator&) = delete;
  ~Emulator();

  [[nodiscard]] uc_engine* engine() const { return engine_; }
  [[nodiscard]] ArmInterpreter* interpreter() const { return interpreter_.get(); }
  [[nodiscard]] std::uint8_t* at(U64 address) const { return memory_ + address; }

  [[nodiscard]] U64 get(int unicorn_register) const;
  void set(int unicorn_register, U64 value) const;
  [[nodiscard]] ArmRegisters registers(bool with_vectors) const;
  void set_registers(const ArmRegisters& values) const;

  /// Writes instructions, and makes the CPU forget what was there.
  void put_code(U64 address, std::span<const U32> words) const;
  /// Returns whether it ran with no exception.
  [[nodiscard]] bool run(U64 address, std::size_t instructions) const;
  /// Starts the interpreter where the CPU is.
  void begin_trace(const ArmRegisters& values) const;

 private:
  uc_engine* engine_ = nullptr;
  std::uint8_t* memory_;
  U64 end_;
  U64 zeroing_ = 0;
  std::unique_ptr<ArmInterpreter, decltype(&std::free)> interpreter_;
};

}  // namespace cfgprof::test
