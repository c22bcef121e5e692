// Code is unpacked, and its functions are found, only where a caller looks.

#include <algorithm>
#include <atomic>
#include <random>

#include "base/parallel.h"
#include "binaries.h"
#include "support/captured_log.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

constexpr std::uint64_t kChunkBytes = 512;

/// A file as a database gives it, which counts the chunks that are unpacked.
struct ChunkedFile {
  explicit ChunkedFile(const std::string& path) : content(content_of(path)) {}

  Result<Program> open() {
    std::vector<std::uint64_t> starts;
    for (std::uint64_t start = 0; start < content.size(); start += kChunkBytes) starts.push_back(start);
    auto bytes = must(LazyBytes::make(content.size(), starts, [&](std::uint64_t offset, std::span<std::uint8_t> room) {
      if (is_damaged) return Result<>(fail("a chunk is damaged"));
      ++unpacked;
      std::ranges::copy(as_bytes(content).subspan(offset, room.size()), room.begin());
      return Result<>();
    }));
    return ElfImage::of_stored_code(std::move(bytes), {.path = "stored"}, "").and_then(Program::open);
  }

  std::string content;
  std::atomic<std::size_t> unpacked = 0;
  bool is_damaged = false;
};

/// As Chromium is built: with frame pointers and no unwind tables, and linked by lld.
const std::string& large_program() {
  static const TempDir folder;
  static const std::string path = [] {
    std::string source = "#include <stdlib.h>\nvolatile int sink;\nint main() { return 0; }\n";
    for (int i = 0; i < 1500; ++i) {
      source += fmt::format(
          "int f{0}(int n) {{ if (n == {0}) abort(); while (n > {0}) sink = rand() / n--; "
          "return {1}; }}\n",
          i, i % 3 == 1 ? fmt::format("f{}(sink)", i - 1) : "sink");
    }
    output_of({"clang-19", "-O2", "-fno-inline", "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables",
               "-ffunction-sections", "-fuse-ld=lld", "-o", folder / "large", folder.write("large.c", source)});
    return folder / "large";
  }();
  return path;
}

TEST_CASE("stored code gives the same graphs as its file") {
  const std::string path =
      GENERATE(stripped(built_shapes("gcc -O2 -fPIE -pie")), built_shapes("clang-19 -O2 -fuse-ld=lld"),
               built("g++ -O2", {"throwing.cpp"}), built("go build -ldflags=-s", {"pick.go"}));
  const Program whole = must(open_program(path));
  ChunkedFile file(path);
  const Program stored = must(file.open());
  const std::vector<FunctionId> functions = whole.functions();
  for (const FunctionId id : functions) {
    Result<Cfg> ours = stored.recover(id);
    const Result<Cfg> theirs = whole.recover(id);
    REQUIRE(ours.has_value() == theirs.has_value());
    if (ours && !whole.has_symbol(id)) ours->name = theirs->name;
    if (ours) REQUIRE((*ours == *theirs));
  }
  CHECK(stored.functions() == functions);
}

TEST_CASE("without tables, a function is found from the code around it, whatever was asked before") {
  const Program named = must(open_program(large_program()));
  std::vector<FunctionId> functions = named.functions();
  std::erase_if(functions,
                [&](FunctionId id) { return !named.name_of(id).starts_with('f') || named.name_of(id).size() > 5; });
  REQUIRE(functions.size() == 1500);
  const auto middle_of = [&](FunctionId id) { return named.address_of(id) + (named.head_of(id).range.size() / 2); };

  ChunkedFile file(stripped(large_program()));
  const Program program = must(file.open());
  const std::size_t before = file.unpacked;
  CHECK(program.function_at(middle_of(functions[700])) == functions[700]);
  CHECK(file.unpacked - before <= 4);

  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::ranges::shuffle(functions, random);
  std::vector<FunctionId> found(functions.size());
  parallel_for(functions.size(),
               [&](std::size_t i) { found[i] = program.function_at(middle_of(functions[i])).value_or(FunctionId{}); });
  CHECK((found == functions));
  CHECK((program.functions() == must(file.open()).functions()));
}

TEST_CASE("a damaged chunk is an error, and never a graph of zeros") {
  const CapturedLog log;
  const Program named = must(open_program(large_program()));
  ChunkedFile file(large_program());
  const Program program = must(file.open());
  file.is_damaged = true;
  CHECK_THAT(error_of(program.recover(functions_named(named, "f700").at(0))), Catch::Contains("damaged"));
  CHECK_THAT(error_of(file.open()), Catch::Contains("damaged"));
}

}  // namespace
}  // namespace cfgprof::test
