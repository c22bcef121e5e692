// The functions and graphs of code that has no file.
#include <set>

#include "analysis/recover/program.h"
#include "support/check.h"
#include "support/jit_function.h"
#include "support/properties.h"

namespace cfgprof::test {
namespace {

Program program_of_named(const Module& module, std::vector<NamedFunction> functions) {
  return must(Program::open(ElfImage::of_named_functions(module, std::move(functions))));
}

Program program_of_code(Bytes code) { return program_of_named(test_jit_module(), {compiled("f", {std::move(code)})}); }

Result<Cfg> recover_first(const Program& program) { return program.recover(program.functions().at(0)); }

const Block& block_at_offset(const Cfg& cfg, std::uint64_t offset) {
  return cfg.block(must(cfg.block_at(cfg.address + offset)));
}

/// The offsets that a block leads to; -1 for an unknown target.
std::set<std::int64_t> offsets_after(const Cfg& cfg, std::uint64_t offset) {
  std::set<std::int64_t> targets;
  for (const Edge& edge : cfg.edges_from(must(cfg.block_at(cfg.address + offset)))) {
    targets.insert(edge.target ? static_cast<std::int64_t>(cfg.shown(*edge.target)) : -1);
  }
  return targets;
}

TEST_CASE("a function with only a name holds its whole slot, and says why it has no graph") {
  const NamedFunction named = name_only("schedule");
  const ElfAddress start{raw(named.start)};
  const Program kernel = program_of_named(kernel_module(), {name_only("read"), named, named});
  CHECK(kernel.functions().size() == 2);
  const FunctionId id = must(kernel.function_at(start + (kFunctionSlotBytes - 1)));
  CHECK(kernel.name_of(id) == "schedule");
  CHECK(!kernel.function_at(start + kFunctionSlotBytes));
  CHECK(!kernel.function_at(ElfAddress{0}));
  CHECK(!kernel.has_graph(id));
  CHECK_THAT(error_of(kernel.recover(id)), Catch::Contains("kernel"));
  CHECK_THAT(error_of(recover_first(program_of_named(test_jit_module(), {named}))), Catch::Contains("jitdump"));
}

TEST_CASE("a JIT's code of another architecture, or too large for its slot, keeps its name") {
  Module other = test_jit_module();
  other.architecture = Architecture::Unknown;
  const Program foreign = program_of_named(other, {compiled("f", {switch_code()})});
  CHECK(foreign.name_of(foreign.functions().at(0)) == "f");
  CHECK_THAT(error_of(recover_first(foreign)), Catch::Contains("x86-64"));
  CHECK_THAT(error_of(recover_first(program_of_code(Bytes(kFunctionSlotBytes + 1, 0xc3)))),
             Catch::Contains("the limit is 1048576"));
}

TEST_CASE("a JIT's graph has its switch and its exits, but not its data or invented targets") {
  const Program program = program_of_code(switch_code());
  FunctionProfile function{.cfg = must(recover_first(program))};
  const Cfg& cfg = function.cfg;
  CHECK(offsets_after(cfg, 0x04) == std::set<std::int64_t>{-1, 0x0a});
  CHECK(offsets_after(cfg, 0x18) == std::set<std::int64_t>{0x1c, 0x22, 0x28});
  for (const std::uint64_t exit : {0x2e, 0x32, 0x36}) CHECK(block_at_offset(cfg, exit).end == BlockEnd::NoReturn);
  CHECK(cfg.shown(cfg.blocks.back().range.end) == 0x3a);
  CHECK(block_at_offset(cfg, 0x22).end == BlockEnd::Return);
  for (const Call& call : cfg.calls) CHECK(!call.target);

  program.describe(function);
  for (const std::string line : {"jne outside", "call outside", "jae 0x2d"}) {
    CHECK_THAT(function.disassembly, Catch::VectorContains(line));
  }
}

TEST_CASE("a JIT's instructions go on after a table in their midst") {
  const Bytes code{
      0x48, 0x83, 0xf8, 0x02,                          // 00 cmp rax, 2
      0x73, 0x1b,                                      // 04 jae 21
      0x4c, 0x8d, 0x15, 0x04, 0x00, 0x00, 0x00,        // 06 lea r10, [11]
      0x41, 0xff, 0x24, 0xc2,                          // 0d jmp [r10+rax*8]
      0x25, 0x78, 0xfc, 0x72, 0xeb, 0x7f, 0x00, 0x00,  // 11 the table
      0x29, 0x78, 0xfc, 0x72, 0xeb, 0x7f, 0x00, 0x00,  //
      0x83, 0xc6, 0x01, 0xc3,                          // 21 add esi, 1; ret
      0x83, 0xc6, 0x02, 0xc3,                          // 25 add esi, 2; ret
      0x83, 0xc6, 0x03, 0xc3,                          // 29 add esi, 3; ret
  };
  const Cfg cfg = must(recover_first(program_of_code(code)));
  CHECK(cfg.instructions.size() == 10);
  CHECK(offsets_after(cfg, 0x04) == std::set<std::int64_t>{0x06, 0x21});
  CHECK(offsets_after(cfg, 0x0d) == std::set<std::int64_t>{0x25, 0x29});
}

TEST_CASE("a jump table that fits no address stays unresolved") {
  const Cfg cfg = must(recover_first(program_of_code(switch_code(0x7feb72fc7803))));
  CHECK(offsets_after(cfg, 0x18) == std::set<std::int64_t>{-1});
  CHECK(cfg.block_at(cfg.address + 0x22));
}

TEST_CASE("two calls in the middle of a JIT's function are not its exits") {
  // Each ends in `call [r13-0x38]` twice, and a `ret`.
  const Bytes fallen_into{0x90, 0x48, 0x89, 0xf8, 0x41, 0xff, 0x55, 0xc8, 0x41, 0xff, 0x55, 0xc8, 0xc3};
  const Bytes jumped_past{0x74, 0x02, 0xeb, 0x08, 0x41, 0xff, 0x55, 0xc8, 0x41, 0xff, 0x55, 0xc8, 0xc3};
  for (const Bytes& code : {fallen_into, jumped_past}) {
    const Cfg cfg = must(recover_first(program_of_code(code)));
    CHECK(cfg.shown(cfg.blocks.back().range.end) == code.size());
    for (const Block& block : cfg.blocks) CHECK(block.end != BlockEnd::NoReturn);
  }
}

TEST_CASE("named code") {
  rc::prop("data after a JIT's exits do not change its graph", [](const Bytes& data) {
    Bytes code = switch_instructions();
    code.insert(code.end(), data.begin(), data.end());
    const Cfg cfg = must(recover_first(program_of_code(code)));
    RC_ASSERT(cfg.instructions.size() == 18U);
  });
  rc::prop("damaged code gives an error, or a graph within its bytes",
           [](const std::vector<std::pair<std::uint8_t, std::uint8_t>>& changes) {
             Bytes code = switch_code();
             for (const auto& [at, value] : changes) code[at % code.size()] = value;
             const Program program = program_of_code(code);
             Result<Cfg> cfg = recover_first(program);
             if (!cfg) return;
             RC_ASSERT(cfg->shown(cfg->blocks.back().range.end) <= code.size());
             FunctionProfile function{.cfg = std::move(*cfg)};
             program.describe(function);
             RC_ASSERT(function.disassembly.size() == function.cfg.instructions.size());
           });
}

}  // namespace
}  // namespace cfgprof::test
