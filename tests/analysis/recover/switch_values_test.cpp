#include <fmt/core.h>

#include "binaries.h"
#include "model/profile/profile.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("the edges of a switch have the values of its cases") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  const std::string level = GENERATE("-O0", "-O1", "-O2", "-O2 -fno-pie -no-pie");
  const Program program = must(open_program(built(compiler + " " + level, {"switches.c"})));
  for (const char* name : {"from_zero", "negative", "large", "high_bytes", "letters", "around_zero"}) {
    FunctionProfile function{.cfg = cfg_named(program, name)};
    program.describe(function);
    int known = 0;
    for (const Edge& edge : function.cfg.edges) {
      if (!edge.first_case || !edge.to) continue;
      const Block& block = function.cfg.block(*edge.to);
      std::string code;
      for (std::size_t i = 0; i < block.instruction_count; ++i)
        code += function.disassembly[block.first_instruction + i];
      CAPTURE(compiler, level, name, *edge.first_case, code);
      if (code.find("0x777") == std::string::npos) continue;  // the default
      CHECK(code.find(fmt::format("{:#x}", 0x77770000 + *edge.first_case)) != std::string::npos);
      ++known;
    }
    CAPTURE(compiler, level, name);
    CHECK(known >= 4);  // Clang leaves negative bytes out of its table
  }
}

}  // namespace
}  // namespace cfgprof::test
