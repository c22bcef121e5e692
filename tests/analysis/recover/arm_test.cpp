#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

#include "binaries.h"
#include "model/profile/profile.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

std::string built_by_hand(const std::string& linker) {
  return built(
      "clang-19 --target=aarch64-linux-gnu -nostdlib -Wl,--entry=calls_far,--fix-cortex-a53-843419,"
      "-Ttext=0x500000,--section-start=.far=0x20000000 " +
          linker,
      {"arm_by_hand.s"});
}

std::vector<std::string> arm_linkers() { return {"-no-pie -fuse-ld=bfd", "-no-pie -fuse-ld=lld", "-pie -fuse-ld=lld"}; }

std::string listing_of(const Program& program, std::string_view name) {
  FunctionProfile function{.cfg = cfg_named(program, name)};
  program.describe(function);
  std::string text;
  for (const std::string& line : function.disassembly) text += line + '\n';
  return text;
}

/// A function that switches on `cases` values. Each case has a number of its own, and some take much code.
std::string random_switch(std::mt19937& random, int number, int first, int cases, bool has_default) {
  constexpr std::array kTypes{"int", "unsigned", "long", "unsigned char", "short"};
  std::string text = fmt::format("void f{}(const {}* p) {{ {} switch (*p++) {{\n", number,
                                 kTypes.at(random() % kTypes.size()), random() % 2 == 0 ? "while (sink)" : "");
  std::string filling;
  for (unsigned left = random() % 2 * 300; left > 0; --left) filling += "mov x9, x9\\n";
  for (int value = first; value < first + cases; ++value) {
    text += fmt::format("case {0}: __asm__ volatile(\"mov w9, #{1}\\n{2}\" ::: \"x9\"{3}); break;\n", value,
                        0x7000 + value, value == first + 1 ? filling : "", value % 5 == 0 ? ", \"x19\"" : "");
  }
  return text + (has_default ? "default: other(); } }\n" : "default: __builtin_unreachable(); } }\n");
}

TEST_CASE("on Arm, a table leads to each of its cases and to nothing else") {
  const std::string compiler = GENERATE("aarch64-linux-gnu-gcc", "clang-19");
  const std::string option = GENERATE("-O0", "-O2", "-Os", "-mbranch-protection=standard");
  std::mt19937 random(20);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases each time
  constexpr int kFunctions = 24;
  std::string source = "extern volatile int sink; void other(void);\n";
  std::vector<std::pair<int, int>> ranges;
  for (int number = 0; number < kFunctions; ++number) {
    const int first = random() % 2 == 0 ? 0 : static_cast<int>(random() % 100);
    ranges.emplace_back(first, 20 + (random() % (number % 3 == 0 ? 130 : 10)));
    // In unoptimised code that does not check the index, nothing tells where a table ends.
    source += random_switch(random, number, first, ranges.back().second, random() % 2 == 0 || option == "-O0");
  }
  const TempDir folder;
  std::vector<std::string> command{
      compiler, "-O2", option, "-shared", "-fPIC", "-o", folder / "switches", folder.write("switches.c", source)};
  if (compiler == "clang-19") command.emplace_back("--target=aarch64-linux-gnu");
  output_of(command);

  const Program program = must(open_program(folder / "switches"));
  int with_tables = 0;
  for (int number = 0; number < kFunctions; ++number) {
    FunctionProfile function{.cfg = cfg_named(program, fmt::format("f{}", number))};
    program.describe(function);
    CAPTURE(compiler, option, number);
    std::set<int> values;
    for (const Edge& edge : function.cfg.edges) {
      if (edge.kind != EdgeKind::Indirect) continue;
      const Block& block = function.cfg.block(must(edge.to));
      std::string code;
      for (std::size_t i = 0; i < block.instruction_count; ++i)
        code += function.disassembly[block.first_instruction + i] + ';';
      CHECK_THAT(code, Catch::Contains(fmt::format("w9, #{:#x};", 0x7000 + must(edge.first_case))));
      values.insert(must(edge.first_case));
    }
    if (values.empty()) continue;
    ++with_tables;
    // A compiler may test for the first or the last case by itself.
    CHECK(std::ssize(values) >= ranges[number].second - 1);
    CHECK(std::ssize(values) <= ranges[number].second);
  }
  const bool makes_tables = compiler == "clang-19" || option != "-O0";
  CHECK(with_tables >= (makes_tables ? kFunctions : 0));
}

TEST_CASE("constants among Arm's instructions get no block") {
  const Cfg cfg = cfg_named(must(open_program(built_by_hand(arm_linkers().front()))), "holds_literals");
  CHECK(cfg.instructions.size() == 5);
  CHECK(cfg.calls.empty());
}

TEST_CASE("atomics, SVE and signed pointers are decoded and shown") {
  const Program program = must(open_program(built_by_hand(arm_linkers().front())));
  const Cfg cfg = cfg_named(program, "signs_pointers");
  REQUIRE(cfg.blocks.size() == 3);
  CHECK(cfg.calls.size() == 1);
  CHECK(cfg.blocks[0].test.constant == std::int64_t{1} << 40);
  CHECK(cfg.blocks[1].end == BlockEnd::IndirectJump);
  CHECK(cfg.blocks[2].end == BlockEnd::Return);
  CHECK(
      listing_of(program, "signs_pointers") ==
      fmt::format(
          "paciasp\nldaddal w1, w2, [x0]\nptrue p0.d\nblraa x1, x2\ntbz x0, #0x28, {:#x} <+0x18>\nbraa x3, x4\nretaa\n",
          raw(cfg.address) + 0x18));
}

TEST_CASE("an instruction that the linker moved for an erratum stays in its function") {
  const std::string path = built_by_hand(GENERATE(from_range(arm_linkers())));
  const ElfAddress entry = cfg_named(must(open_program(path)), "meets_erratum").address;
  for (const std::string& file : {path, stripped(path)}) {
    const Program program = must(open_program(file));
    const FunctionId id = must(program.function_at(entry));
    const Cfg cfg = must(program.recover(id));
    CHECK(program.parts_of(id).size() == 2);
    CHECK(cfg.instructions.size() == 8);
    CHECK(flaw_of(program, id, cfg).empty());
    CHECK(std::ranges::all_of(cfg.edges, [](const Edge& edge) { return edge.to.has_value(); }));
    CHECK(std::ranges::none_of(cfg.blocks, &Block::in_cold_part));
    for (const FunctionId other : program.functions()) CHECK(program.function_at(program.address_of(other)) == other);
  }
}

TEST_CASE("a veneer leads on to its function, and returns only if that does") {
  const std::string path = built_by_hand(GENERATE(from_range(arm_linkers())));
  const Program named = must(open_program(path));
  const ElfAddress entry = cfg_named(named, "calls_far").address;
  for (const std::string& file : {path, stripped(path)}) {
    const Program program = must(open_program(file));
    const Cfg cfg = must(program.recover(must(program.function_at(entry))));
    CHECK(cfg.block(cfg.calls.at(0).block).end == BlockEnd::NoReturn);
    const Cfg veneer = must(program.recover(must(program.function_at(must(cfg.edges.back().target)))));
    CHECK(veneer.blocks.at(0).end == BlockEnd::TailCall);
    CHECK(program.destination_of(veneer.instructions_of(veneer.entry).back().address).address ==
          cfg_named(named, "far_function").address);
  }
}

TEST_CASE("a call through a register has a target only if every path gives it the same") {
  const Program program = must(open_program(built_by_hand(arm_linkers().front())));
  const Cfg cfg = cfg_named(program, "calls_either");
  CHECK_FALSE(cfg.calls.at(0).target);
  CHECK_FALSE(program.destination_of(cfg.calls.at(0).at).address);
  CHECK(cfg.calls.at(1).target == cfg_named(program, "signs_pointers").address);
  CHECK(program.destination_of(cfg.calls.at(1).at).address == cfg.calls.at(1).target);
}

TEST_CASE("on Arm, an address that takes two instructions is shown whole") {
  const Program program = must(open_program(built_shapes("aarch64-linux-gnu-gcc -O2 -fno-plt -fPIC -shared")));
  CHECK_THAT(listing_of(program, "leaf"), Catch::Contains("<sink@got>"));
  const Cfg cfg = cfg_named(program, "die");
  CHECK(program.destination_of(cfg.calls.at(0).at).import == "exit");
}

}  // namespace
}  // namespace cfgprof::test
