#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "base/process/subprocess.h"
#include "binaries.h"
#include "binary/elf/demangle.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {

namespace {

// For Arm, compilers make tables only of many more cases.
std::string arm_gcc(const std::string& options) {
  return "aarch64-linux-gnu-gcc -O2 --param=case-values-threshold=4 " + options;
}
std::string arm_clang(const std::string& options) {
  return "clang-19 --target=aarch64-linux-gnu -mllvm -aarch64-min-jump-table-entries=4 " + options;
}

std::vector<std::string> toolchains() {
  return {"gcc -O2 -fPIE -pie",
          "gcc -O2 -fno-PIE -no-pie",
          "gcc -O2 -fPIC -shared -fno-semantic-interposition",
          "gcc -O2 -fcf-protection -Wl,-z,now,-z,ibtplt",
          "gcc -O2 -fuse-ld=lld",
          "clang-19 -O2 -fPIE -pie",
          "clang-19 -O2 -fno-PIE -no-pie -fuse-ld=lld",
          "clang-19 -O2 -fuse-ld=lld -Wl,-z,max-page-size=65536",
          arm_gcc(""),
          arm_gcc("-fno-PIE -no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt"),
          arm_gcc("-march=armv8.5-a -mbranch-protection=pac-ret+leaf"),
          arm_clang("-O2 -fuse-ld=lld"),
          arm_clang("-O2 -fuse-ld=mold -mbranch-protection=standard")};
}

auto count_of(const Cfg& cfg, EdgeKind kind) { return std::ranges::count(cfg.edges, kind, &Edge::kind); }
auto count_of(const Cfg& cfg, BlockEnd end) { return std::ranges::count(cfg.blocks, end, &Block::end); }
bool has_cold_part(const Cfg& cfg) { return std::ranges::any_of(cfg.blocks, &Block::in_cold_part); }

bool stays_inside(const Cfg& cfg) {
  return std::ranges::all_of(cfg.edges, [](const Edge& edge) { return edge.to.has_value(); });
}

std::set<std::optional<BlockId>> indirect_targets(const Cfg& cfg) {
  std::set<std::optional<BlockId>> targets;
  for (const Edge& edge : cfg.edges) {
    if (edge.kind == EdgeKind::Indirect) targets.insert(edge.to);
  }
  return targets;
}

FunctionProfile described(const Program& program, std::string_view name) {
  FunctionProfile profile;
  profile.cfg = cfg_named(program, name);
  program.describe(profile);
  return profile;
}

void check_same_graph(const Program& other, const Cfg& expected) {
  INFO(expected.name);
  const Cfg cfg = must(other.recover(must(other.function_at(expected.address))));
  CHECK(cfg.address == expected.address);
  CHECK((cfg.blocks == expected.blocks));
  CHECK((cfg.edges == expected.edges));
}

void check_same_shapes(const Program& other, const Program& named) {
  for (const char* name : {"leaf", "loop", "table", "threaded", "tail", "die", "work", "main", "puts@plt"}) {
    const std::vector<FunctionId> functions = functions_named(named, name);
    CHECK_FALSE(functions.empty());
    for (const FunctionId id : functions) check_same_graph(other, must(named.recover(id)));
  }
}

/// Each instruction's mnemonic and operands, as objdump sees them.
std::map<ElfAddress, std::string> disassembled(const std::string& path) {
  std::map<ElfAddress, std::string> instructions;
  std::istringstream lines(
      output_of({path.find("aarch64") != std::string::npos ? "aarch64-linux-gnu-objdump" : "objdump", "-d",
                 "--no-show-raw-insn", path}));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(":\t");
    if (colon != std::string::npos) instructions[ElfAddress{std::stoull(line, nullptr, 16)}] = line.substr(colon + 2);
  }
  return instructions;
}

}  // namespace

TEST_CASE("each shape of control flow is recovered, whatever built it") {
  const std::string toolchain = GENERATE(from_range(toolchains()));
  INFO(toolchain);
  const Program program = must(open_program(built_shapes(toolchain)));

  SECTION("straight code is one block") {
    const Cfg cfg = cfg_named(program, "leaf");
    REQUIRE(cfg.blocks.size() == 1);
    CHECK(cfg.blocks[0].end == BlockEnd::Return);
    CHECK(cfg.edges.empty());
  }
  SECTION("a loop jumps back to itself") {
    const Cfg cfg = cfg_named(program, "loop");
    REQUIRE(count_of(cfg, EdgeKind::Taken) == 1);
    const Edge& back = *std::ranges::find(cfg.edges, EdgeKind::Taken, &Edge::kind);
    CHECK(back.to == back.from);
  }
  SECTION("a jump table leads to each case") {
    const Cfg cfg = cfg_named(program, "table");
    CHECK(indirect_targets(cfg).size() == 6);
    CHECK(stays_inside(cfg));
  }
  SECTION("a computed goto leads to each label") {
    const Cfg cfg = cfg_named(program, "threaded");
    CHECK(indirect_targets(cfg).size() == 4);
    CHECK(stays_inside(cfg));
  }
  SECTION("a tail call leaves the function, and names where to") {
    const FunctionProfile profile = described(program, "tail");
    CHECK(count_of(profile.cfg, EdgeKind::Tail) == 1);
    CHECK(profile.edge_targets == std::vector<std::string>{"leaf"});
    CHECK(described(program, "tail_to_import").edge_targets == std::vector<std::string>{"puts@plt"});
  }
  SECTION("a call that never returns ends its block, even if the compiler did not know") {
    for (const char* name : {"die", "calls_die"}) {
      const Cfg cfg = cfg_named(program, name);
      CHECK(cfg.block(cfg.entry).end == BlockEnd::NoReturn);
      CHECK(cfg.edges_from(cfg.entry).empty());
    }
  }
  SECTION("two static functions of one name each keep their own cold part") {
    const std::vector<FunctionId> functions = functions_named(program, "work");
    REQUIRE(functions.size() == 2);
    CHECK(functions_named(program, "work.cold").empty());
    for (const FunctionId id : functions) {
      const Cfg cfg = must(program.recover(id));
      CHECK(has_cold_part(cfg) == toolchain.starts_with("gcc"));
      CHECK(stays_inside(cfg));
      CHECK(flaw_of(program, id, cfg).empty());
    }
  }
}

TEST_CASE("a stripped file gives the same graphs") {
  const std::string toolchain = GENERATE(from_range(toolchains()));
  INFO(toolchain);
  const std::string path = built_shapes(toolchain);
  check_same_shapes(must(open_program(stripped(path))), must(open_program(path)));
}

TEST_CASE("a file without section headers gives the same graphs") {
  const std::string path = built_shapes("gcc -O2 -fPIE -pie");
  std::string bytes = content_of(path);
  Elf64_Ehdr header;
  std::memcpy(&header, bytes.data(), sizeof header);
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  std::memcpy(bytes.data(), &header, sizeof header);
  const TempDir folder;
  check_same_shapes(must(open_program(folder.write("bare", bytes))), must(open_program(path)));
}

TEST_CASE("the parts of a file that are stored give the same identity and graphs") {
  const std::string path = built_shapes(GENERATE("gcc -O2 -g", "gcc -O2 -g -Wl,--build-id=none"));
  const Program whole = must(open_program(path));
  const std::string bytes = content_of(path);
  std::string kept(bytes.size(), '\0');
  for (const FileRange extent : whole.image().analysis_extents()) {
    kept.replace(raw(extent.start), extent.size(), bytes, raw(extent.start), extent.size());
  }
  REQUIRE((kept != bytes));
  const TempDir folder;
  const Program copy = must(open_program(folder.write("copy", kept)));
  CHECK(copy.image().module().identity == whole.image().module().identity);
  check_same_shapes(copy, whole);
}

TEST_CASE("unoptimised and statically linked code is recovered too") {
  const std::string toolchain = GENERATE(as<std::string>(), "gcc -O0", "clang-19 -O0", "gcc -Os", "gcc -O2 -static",
                                         arm_gcc("-static"), arm_gcc("-mcmodel=tiny"), arm_clang("-O0"));
  INFO(toolchain);
  const Program program = must(open_program(built_shapes(toolchain)));
  CHECK(indirect_targets(cfg_named(program, "table")).size() == 6);
  CHECK(indirect_targets(cfg_named(program, "threaded")).size() == 4);
  const Cfg calls_die = cfg_named(program, "calls_die");
  CHECK(calls_die.block(calls_die.entry).end == BlockEnd::NoReturn);
}

TEST_CASE("a static function after a tiny export is not taken for part of it") {
  const std::string unwind = GENERATE("-fasynchronous-unwind-tables", "-fno-asynchronous-unwind-tables");
  INFO(unwind);
  const std::string path = built("gcc -O2 -shared -fPIC -fno-toplevel-reorder " + unwind, {"tiny_export.c"});
  const Cfg hot = cfg_named(must(open_program(path)), "hot");
  const std::string copy = stripped(path);
  const Program program = must(open_program(copy));

  const Cfg tiny = cfg_named(program, "tiny");
  REQUIRE(hot.address - tiny.address == 16);
  CHECK(tiny.blocks.size() == 1);
  CHECK(program.name_of(must(program.function_at(hot.blocks.back().range.start))) ==
        fmt::format("{}+{:#x}", copy.substr(copy.rfind('/') + 1), raw(hot.address)));
  check_same_graph(program, hot);
}

TEST_CASE("a call that may throw has an edge to its landing pad") {
  const std::string toolchain = GENERATE("g++ -O2", "g++ -O2 -fuse-ld=lld", "clang++-19 -O2 -fuse-ld=lld",
                                         "aarch64-linux-gnu-g++ -O2 -mbranch-protection=standard",
                                         "clang++-19 --target=aarch64-linux-gnu -O2 -fuse-ld=lld");
  INFO(toolchain);
  const std::string path = built(toolchain, {"throwing.cpp"});
  const Program program = must(open_program(path));
  const Cfg cfg = cfg_named(program, "shop::guarded(shop::Till const&, int)");
  CHECK(cfg.symbol == "_ZN4shop7guardedERKNS_4TillEi");
  REQUIRE(count_of(cfg, EdgeKind::Exception) == 1);
  const Edge& edge = *std::ranges::find(cfg.edges, EdgeKind::Exception, &Edge::kind);
  CHECK(edge.from == cfg.entry);
  CHECK(cfg.block(must(edge.to)).is_landing_pad);
  const Cfg thrower = cfg_named(program, "shop::Till::charge(int) const");
  CHECK(count_of(thrower, BlockEnd::NoReturn) == 1);

  const Program nameless = must(open_program(stripped(path)));
  check_same_graph(nameless, cfg);
  check_same_graph(nameless, thrower);
}

TEST_CASE("a Go program without symbols keeps its names") {
  const std::string architecture = GENERATE("amd64", "arm64");
  const Program program =
      must(open_program(built("env GOARCH=" + architecture + " go build -ldflags=-s", {"pick.go"})));
  REQUIRE(program.image().section_named(".symtab") == nullptr);
  const Cfg cfg = cfg_named(program, "main.pick");
  CHECK(count_of(cfg, BlockEnd::Return) == 1);
  CHECK(count_of(cfg, BlockEnd::NoReturn) == 1);  // the index is out of range
  const Cfg choice = cfg_named(program, "main.choose");
  CHECK(indirect_targets(choice).size() == 9);
  CHECK(stays_inside(choice));
}

TEST_CASE("a Rust function has its source's name, and its panic does not return") {
  const Cfg cfg = cfg_named(must(open_program(built("rustc -O", {"pick.rs"}))), "pick::inner::pick");
  CHECK(count_of(cfg, BlockEnd::Return) == 1);
  CHECK(count_of(cfg, BlockEnd::NoReturn) == 1);
}

TEST_CASE("symbols are demangled, and other names are left alone") {
  CHECK(demangle("_ZN4shop4Till6chargeEi") == "shop::Till::charge(int)");
  CHECK(demangle("_ZL4worki.__uniq.3017580097242256946.cold") == "work(int) [clone .cold]");
  CHECK(demangle("_ZN4pick5inner4pick17h0123456789abcdefE") == "pick::inner::pick");
  CHECK(demangle("_RNvNtCs1234_4pick5inner4pick") == "pick::inner::pick");
  for (const char* name : {"", "f", "main", "_Z", "_ZN4shop", "_Reset"}) CHECK(demangle(name) == name);

  // Each argument is a pair of the one before, so the name doubles 30 times.
  std::string symbol = "_Z1f1PIiiE";
  for (const char previous : std::string_view("0123456789ABCDEFGHIJKLMNOPQRST")) {
    symbol += fmt::format("S_IS{0}_S{0}_E", previous);
  }
  CHECK(demangle(symbol) == symbol);
}

TEST_CASE("one bad function is refused with its reason, and its neighbours are recovered") {
  const Program program = must(open_program(built("gcc -shared", {"by_hand.s"})));
  const FunctionId garbled = functions_named(program, "garbled").at(0);
  CHECK_THAT(error_of(program.recover(garbled)),
             Catch::Contains(fmt::format("{:#x} are not a known instruction", raw(program.address_of(garbled)) + 2)));
  CHECK(cfg_named(program, "before").blocks.size() == 1);

  const Cfg cfg = cfg_named(program, "holds_data");
  CHECK(cfg.blocks.size() == 4);
  CHECK_FALSE(cfg.block_at(cfg.address + 2));
}

TEST_CASE("cfgprof estimate names a bad function, and goes on") {
  const ProgramOutput run = must(run_program({build_path("cfgprof"), "estimate", built("gcc -shared", {"by_hand.s"})}));
  CHECK(run.status == 0);
  CHECK_THAT(run.err, Catch::Contains("garbled") && Catch::Contains("not a known instruction"));
  CHECK_THAT(run.out, Catch::Contains("holds_data"));
}

TEST_CASE("a jump may skip a lock prefix") {
  const Cfg cfg = cfg_named(must(open_program(built("gcc -shared", {"by_hand.s"}))), "skips_prefix");
  CHECK(cfg.blocks.size() == 3);
  CHECK(stays_inside(cfg));
}

TEST_CASE("an indirect jump that was seen taken becomes an edge, once") {
  const Program program = must(open_program(built_shapes("gcc -O2 -fPIE -pie")));
  const Cfg plain = cfg_named(program, "table");
  const Edge& known = *std::ranges::find(plain.edges, EdgeKind::Indirect, &Edge::kind);
  const ElfAddress jump = plain.instructions_of(known.from).back().address;
  const ElfAddress elsewhere = cfg_named(program, "leaf").address;
  const std::vector<ObservedJump> seen{{jump, must(known.target)}, {jump, elsewhere}, {jump, elsewhere}};
  const Cfg cfg = must(program.recover(must(program.function_at(jump)), {.jumps = seen}));
  CHECK(cfg.edges.size() == plain.edges.size() + 1);
  CHECK(std::ranges::count(cfg.edges, elsewhere, &Edge::target) == 1);
}

TEST_CASE("in a system binary each instruction is in one block of one function, where objdump has it") {
  const std::string path =
      GENERATE("/bin/bash", "/lib/x86_64-linux-gnu/libc.so.6", "/usr/aarch64-linux-gnu/lib/libc.so.6",
               "/usr/aarch64-linux-gnu/lib/libstdc++.so.6");
  INFO(path);
  const Program program = must(open_program(path));
  std::map<ElfAddress, std::string> unclaimed = disassembled(path);
  std::vector<std::string> flaws;
  for (const FunctionId id : program.functions()) {
    const Cfg cfg = must(program.recover(id));
    if (std::string flaw = flaw_of(program, id, cfg); !flaw.empty()) flaws.push_back(std::move(flaw));
    for (const Instruction& instruction : cfg.instructions) {
      const bool skips_lock =
          as_text(program.image().bytes_from(ElfAddress{raw(instruction.address) - 1})).starts_with('\xf0');
      if (unclaimed.erase(instruction.address) == 0 && !skips_lock)
        flaws.push_back(fmt::format("{:#x}", raw(instruction.address)));
    }
  }
  for (const auto& [address, text] : unclaimed) {
    const auto begins = [&text = text](std::string_view start) { return text.starts_with(start); };
    if (std::ranges::any_of(std::array{"j", "call", "ret", "b\t", "b.", "bl", "br\t", "cb", "tbz", "tbnz"}, begins)) {
      flaws.push_back(fmt::format("{:#x} {} is in no block", raw(address), text));
    }
  }
  CHECK(program.functions().size() > 1000);
  CAPTURE(flaws);
  CHECK(flaws.empty());
}

}  // namespace cfgprof::test
