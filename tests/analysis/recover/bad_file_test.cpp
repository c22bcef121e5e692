#include <elf.h>
#include <rapidcheck.h>
#include <sys/stat.h>

#include <random>

#include "binaries.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {

namespace {

void check_refusal(const std::string& path, const std::string& cause) {
  const std::string message = error_of(open_program(path));
  CHECK_THAT(message, Catch::Contains(path) && Catch::Contains(cause) && !Catch::Contains("\n"));
}

/// The parts of a file that mean something: most of a small one is padding.
std::vector<FileRange> meaningful_parts(const ElfImage& image) {
  const std::uint64_t section_headers = image.sections().size() * sizeof(Elf64_Shdr);
  std::vector<FileRange> parts{{FileOffset{0}, FileOffset{sizeof(Elf64_Ehdr) + (12 * sizeof(Elf64_Phdr))}},
                               {FileOffset{image.file_size() - section_headers}, FileOffset{image.file_size()}}};
  for (const Section& section : image.sections()) {
    if (section.bytes.empty()) continue;
    const FileOffset start{static_cast<std::uint64_t>(section.bytes.data() - image.bytes().data())};
    parts.insert(parts.end(), section.executable ? 3 : 1, {start, start + section.bytes.size()});
  }
  return parts;
}

std::string mutated(const ElfImage& image, std::uint32_t seed) {
  std::mt19937 random(seed);
  const std::vector<FileRange> parts = meaningful_parts(image);
  std::string bytes(as_text(image.bytes()));
  for (auto left = 1 + (random() % 40); left > 0; --left) {
    const FileRange part = parts[random() % parts.size()];
    const std::size_t at = raw(part.start) + (random() % part.size());
    if (random() % 4 == 0) {
      const std::size_t size = std::min<std::size_t>(1 + (random() % 8), bytes.size() - at);
      bytes.replace(at, size, size, random() % 2 == 0 ? '\0' : '\xff');
    } else {
      bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

/// Does all that a report would, and returns the first flaw in a graph.
std::string first_flaw(const Program& program) {
  if (program.image().module().identity.empty()) return "it has no identity";
  for (const FunctionId id : program.functions()) {
    Result<Cfg> cfg = program.recover(id);
    if (!cfg) continue;
    if (std::string flaw = flaw_of(program, id, *cfg); !flaw.empty()) return flaw;
    FunctionProfile profile;
    profile.cfg = std::move(*cfg);
    program.describe(profile);
  }
  return {};
}

}  // namespace

TEST_CASE("a file that is no program gets one message, with its name and the cause") {
  const TempDir folder;
  check_refusal(folder / "missing", "No such file");
  check_refusal(folder.path(), "is a directory");
  check_refusal(folder.write("nothing", ""), "is empty");
  check_refusal(folder.write("text", "hello\n"), "is not an ELF file");
  check_refusal(folder.write("run", "#!/bin/sh\n"), "is a script");
  check_refusal(folder.write("lib.a", "!<arch>\n"), "is a static library");
  check_refusal(built("gcc -c", {"second_file.c"}), "is an object file");

  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  check_refusal(folder / "pipe", "not a regular file");

  output_of({"objcopy", "--only-keep-debug", built_shapes("gcc -O2 -g"), folder / "split"});
  check_refusal(folder / "split", "holds debug information but no code");
}

TEST_CASE("a program for another architecture is refused, and the message names the architecture") {
  const auto [target, name] = GENERATE(table<std::string, std::string>(
      {{"aarch64_be", "big-endian"}, {"i686", "32-bit x86"}, {"riscv64", "RISC-V"}, {"powerpc64", "PowerPC64"}}));
  check_refusal(
      built("clang-19 -shared -fPIC -nostdlib -fuse-ld=lld --target=" + target + "-linux-gnu", {"second_file.c"}),
      "is for " + name);
}

TEST_CASE("a module has the architecture of its ELF header") {
  const auto [target, name] = GENERATE(table<std::string, std::string>({{"x86_64-linux-gnu", "x86_64"},
                                                                        {"aarch64-linux-gnu", "aarch64"},
                                                                        {"x86_64-linux-gnux32", ""},
                                                                        {"riscv64-linux-gnu", ""}}));
  const std::string path = built("clang-19 -shared -fPIC -nostdlib -fuse-ld=lld --target=" + target, {"second_file.c"});
  CHECK(name_of(must(ElfImage::open(path)).module().architecture) == name);
}

TEST_CASE("a file that is cut short anywhere is called truncated") {
  const std::string bytes = content_of(built_shapes("gcc -O2 -g"));
  const TempDir folder;
  for (std::size_t size = SELFMAG; size < bytes.size(); size += 1 + (size / 8)) {
    check_refusal(folder.write("cut", bytes.substr(0, size)), "is truncated");
  }
  check_refusal(folder.write("cut", bytes.substr(0, bytes.size() - 1)), "is truncated");
}

TEST_CASE("a corrupt file is refused or gives well-formed graphs, and never a crash or a hang") {
  const std::string path =
      GENERATE(built_shapes("gcc -O2 -fPIE -pie"), stripped(built_shapes("clang-19 -O2 -fno-PIE -no-pie -fuse-ld=lld")),
               built("g++ -O2", {"throwing.cpp"}));
  const ElfImage original = must(ElfImage::open(path));
  const TempDir folder;
  int opened = 0;
  CHECK(rc::check([&] {
    const auto seed = *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>()));
    const Result<Program> program = open_program(folder.write("corrupt", mutated(original, seed)));
    if (!program) return;
    ++opened;
    RC_ASSERT(first_flaw(*program) == std::string());
  }));
  CHECK(opened > 0);
}

}  // namespace cfgprof::test
