#include "binary/jit/jit_file.h"

#include <unistd.h>

#include "base/files/file.h"
#include "support/check.h"
#include "support/jitdump_writer.h"

namespace cfgprof::test {
namespace {

using JitListing = std::vector<std::string>;

/// A file that a runtime is writing, and a reader that follows it.
class GrowingJitFile {
 public:
  explicit GrowingJitFile(JitFormat format) : format_(format) {}

  /// Returns the entries that are new, as "START SIZE NAME".
  JitListing append(std::string_view bytes) {
    must(write_all(file_.get(), bytes));
    last = must(scan_jit_file(file_.get(), format_, last.next));
    JitListing found;
    for (const JitEntry& entry : last.entries) {
      found.push_back(fmt::format("{:x} {:x} {}", raw(entry.start), entry.size, read(entry).name));
    }
    return found;
  }

  void resize(std::uint64_t size) {
    REQUIRE(::ftruncate(file_.get(), static_cast<off_t>(size)) == 0);
    ::lseek(file_.get(), 0, SEEK_END);
  }

  [[nodiscard]] JitFunction read(const JitEntry& entry, Architecture architecture = Architecture::X86_64) const {
    return read_jit_function(file_.get(), format_, entry, architecture).value_or(JitFunction());
  }
  [[nodiscard]] int descriptor() const { return file_.get(); }

  JitScan last;

 private:
  JitFormat format_;
  FileDescriptor file_ = must(make_memory_file("jit"));
};

TEST_CASE("a perf map is read in the spellings of node, the JVM and other systems") {
  GrowingJitFile map(JitFormat::PerfMap);
  CHECK(map.append("\xef\xbb\xbf"
                   "7f00 2c JS:*f /a b.js:1:2\n\n0x0000000000008000 0x0000000000000010 int A.b(int, long)\r\n"
                   "9000 0 empty\n0XA000\t1F  tabs \n") ==
        JitListing{"7f00 2c JS:*f /a b.js:1:2", "8000 10 int A.b(int, long)", "a000 1f tabs"});
  CHECK(map.last.damage.empty());
}

TEST_CASE("a half-written line of a perf map waits, and earlier lines are not scanned again") {
  GrowingJitFile map(JitFormat::PerfMap);
  CHECK(map.append("10 1 one\n20 1 tw") == JitListing{"10 1 one"});
  CHECK(map.append("").empty());
  CHECK(map.append("o\n") == JitListing{"20 1 two"});
  CHECK_FALSE(map.last.was_rewritten);
  CHECK(map.last.damage.empty());
}

TEST_CASE("a rewritten perf map is scanned from its start, whether it is longer or shorter") {
  GrowingJitFile map(JitFormat::PerfMap);
  map.append("10 1 one\n");
  const JitEntry old = map.last.entries.at(0);
  map.resize(0);
  CHECK(map.append("30 1 new\n40 1 more\n") == JitListing{"30 1 new", "40 1 more"});
  CHECK(map.last.was_rewritten);
  CHECK(map.read(old).name.empty());
  map.resize(0);
  CHECK(map.append("50 1 x\n") == JitListing{"50 1 x"});
  CHECK(map.last.was_rewritten);
}

TEST_CASE("a damaged line of a perf map costs only its own name") {
  const std::string bad = GENERATE(as<std::string>(), "xyz 1 a", "10 1", "10", "ffffffffffffffff 2 wraps",
                                   "10 100000000 large", "-1 1 a", std::string(200'000, '\0'));
  GrowingJitFile map(JitFormat::PerfMap);
  CHECK(map.append("10 1 one\n" + bad + "\n20 1 two\n") == JitListing{"10 1 one", "20 1 two"});
  CHECK(map.last.damage == "the line at byte 9 is not an address, a size and a name");
}

TEST_CASE("scans, names and files have limits") {
  GrowingJitFile map(JitFormat::PerfMap);
  std::string lines;
  for (std::size_t line = 0; line < JitScan::kMaxEntries; ++line) lines += "1 1 a\n";
  CHECK(map.append(lines + "2 1 " + std::string(5000, 'b') + "\n").size() == JitScan::kMaxEntries);
  CHECK(map.last.has_more);
  CHECK(map.append("") == JitListing{"2 1 " + std::string(kMaxJitNameBytes, 'b')});
  CHECK_FALSE(map.last.has_more);
  map.resize(kMaxJitFileBytes + 1);
  CHECK(error_of(scan_jit_file(map.descriptor(), JitFormat::PerfMap, {})) == "it is over the limit of 1 GiB");
}

TEST_CASE("a jitdump gives the same functions however it is cut into writes") {
  const std::string whole = Jitdump::header() + Jitdump::lines(0x100, {{0x100, 7, "a.c"}, {0x102, 8, "\xff"}}) +
                            Jitdump::record(4, 1, "unwinding") + Jitdump::load(5, 0x100, "one", "abcd", 3) +
                            Jitdump::load(6, 0x200, "two", "ef");
  for (std::size_t cut = 0; cut < whole.size(); ++cut) {
    GrowingJitFile dump(JitFormat::Jitdump);
    dump.append(whole.substr(0, cut));
    REQUIRE(dump.last.damage.empty());
    std::vector<JitEntry> entries = dump.last.entries;
    dump.append(whole.substr(cut));
    entries.insert(entries.end(), dump.last.entries.begin(), dump.last.entries.end());
    REQUIRE(entries.size() == 2);
    REQUIRE(entries[0].time == 5);
    REQUIRE(dump.read(entries[0]).code == CompiledCode{{'a', 'b', 'c', 'd'}, {"a.c"}, {{0, 0, 7}, {2, 0, 8}}});
    REQUIRE(dump.read(entries[1]).code == CompiledCode{.bytes = {'e', 'f'}});
  }
}

TEST_CASE("a jitdump's code is left out for another architecture, and its times if they are cycles") {
  GrowingJitFile dump(JitFormat::Jitdump);
  dump.append(Jitdump::header(0, 1) + Jitdump::load(5, 0x100, "one", "abcd"));
  const JitEntry entry = dump.last.entries.at(0);
  CHECK(entry.time == 0);
  CHECK(dump.read(entry, Architecture::AArch64).name == "one");
  CHECK(dump.read(entry, Architecture::AArch64).code.bytes.empty());
}

TEST_CASE("V8's lines are shifted back, and its spoilt file names are mended or left out") {
  const std::string freed("\x80\0\0\x7f\1\0\0", 7);
  GrowingJitFile dump(JitFormat::Jitdump);
  dump.append(Jitdump::header(Jitdump::kV8) +
              Jitdump::lines(0x1000, {{0x1040, 1, freed}, {0x1042, 2, freed + freed}, {0x1043, 3, freed}}) +
              Jitdump::load(5, 0x1000, "JS:*f /a/m.js:1:21", "abcd"));
  const CompiledCode code = dump.read(dump.last.entries.at(0)).code;
  CHECK(code.files == JitListing{"/a/m.js", ""});
  CHECK(code.lines == std::vector<CompiledCode::Line>{{0, 0, 1}, {2, 1, 0}, {3, 0, 3}});
}

TEST_CASE("a jitdump's damaged record is skipped, unless its size is lost") {
  GrowingJitFile dump(JitFormat::Jitdump);
  CHECK(dump.append(Jitdump::header() + Jitdump::record(0, 1, "short") + Jitdump::load(5, 0x100, "one", "ab")) ==
        JitListing{"100 2 one"});
  CHECK(dump.last.damage == "the record at byte 40 is damaged");
  CHECK(dump.append(std::string(16, '\0') + Jitdump::load(6, 0x200, "two", "ab")).empty());
  CHECK_THAT(dump.last.damage, Catch::Contains("impossible size"));

  GrowingJitFile text(JitFormat::Jitdump);
  CHECK(text.append(std::string(100, 'x')).empty());
  CHECK_THAT(text.last.damage, Catch::Contains("does not begin as"));
}

}  // namespace
}  // namespace cfgprof::test
