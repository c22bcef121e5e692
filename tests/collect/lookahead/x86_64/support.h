#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string>

#include "native_interpreter.h"

namespace cfgprof::test {

struct Free {
  void operator()(void* block) const { std::free(block); }
};
using OwnedInterpreter = std::unique_ptr<Interpreter, Free>;

/// How many times more cases to try. `scripts/test --full` raises it.
int effort();

/// Where the interpreter claims to know a bit and is wrong, or nothing.
std::string contradiction(const Belief& belief, const Registers& truth);
/// The bytes and text of the first instruction.
std::string disassemble(std::span<const U8> code, U64 address);

}  // namespace cfgprof::test
