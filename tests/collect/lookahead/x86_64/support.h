#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string>

#include "../random.h"
#include "native_interpreter.h"

namespace cfgprof::test {

struct Free {
  void operator()(void* block) const { std::free(block); }
};
using OwnedInterpreter = std::unique_ptr<Interpreter, Free>;

/// Describes each bit that the interpreter claims to know and has wrong. Empty if there is none.
std::string describe_mismatch(const Prediction& prediction, const Registers& actual);
/// The bytes and text of the first instruction.
std::string disassemble(std::span<const U8> code, U64 address);

}  // namespace cfgprof::test
