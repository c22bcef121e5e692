#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "model/code/module.h"
#include "model/code/named_function.h"

namespace cfgprof::test {

inline Module test_jit_module() {
  return {.identity = identity_from_path("[jit] node"),
          .path = "[jit] node",
          .kind = ModuleKind::Jit,
          .architecture = Architecture::X86_64};
}

inline NamedFunction name_only(const std::string& name) { return {function_slot(name), name, nullptr}; }

inline NamedFunction compiled(const std::string& name, CompiledCode code) {
  const FileOffset start = function_slot(name, code.bytes);
  return {start, name, std::make_shared<const CompiledCode>(std::move(code))};
}

/// The instructions of a function in the shape that V8 gives it.
inline Bytes switch_instructions() {
  return {
      0xf6, 0x43, 0x35, 0x01,                    // 00 test byte ptr [rbx+0x35], 1
      0x0f, 0x85, 0xf6, 0xff, 0xff, 0x00,        // 04 jne, out of the function
      0x89, 0xf8,                                // 0a mov eax, edi
      0x83, 0xf8, 0x03,                          // 0c cmp eax, 3
      0x73, 0x1c,                                // 0f jae 2d
      0x4c, 0x8d, 0x15, 0x28, 0x00, 0x00, 0x00,  // 11 lea r10, [40]
      0x41, 0xff, 0x24, 0xc2,                    // 18 jmp [r10+rax*8]
      0x83, 0xc6, 0x01,                          // 1c add esi, 1
      0x70, 0x0d,                                // 1f jo 2e
      0xc3,                                      // 21 ret
      0xe8, 0xd9, 0xff, 0xff, 0x01,              // 22 call, out of the function
      0xc3,                                      // 27 ret
      0x83, 0xee, 0x07,                          // 28 sub esi, 7
      0x70, 0x05,                                // 2b jo 32
      0xc3,                                      // 2d ret
      0x41, 0xff, 0x55, 0xc8,                    // 2e call [r13-0x38], an exit for deoptimisation
      0x41, 0xff, 0x55, 0xc8,                    // 32 another
      0x41, 0xff, 0x55, 0xd0,                    // 36 and one that no jump leads to
      0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00,        // 3a nop
  };
}

/// Those instructions and their jump table, as they are in memory at `ran_at`.
inline Bytes switch_code(std::uint64_t ran_at = 0x7feb72fc7800) {
  Bytes code = switch_instructions();
  for (const std::uint64_t offset : {0x1c, 0x22, 0x28}) {
    for (int shift = 0; shift < 64; shift += 8) code.push_back(static_cast<std::uint8_t>((ran_at + offset) >> shift));
  }
  return code;
}

}  // namespace cfgprof::test
