#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <random>

#include "collect/copies/code_page.h"
#include "collect/process/file_identity.h"
#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

constexpr std::size_t kPageBytes = CodePage::kBytes;

std::string random_code(std::mt19937_64& random, std::size_t size) {
  std::string code(size, '\0');
  for (char& byte : code) byte = static_cast<char>(1 + random() % 255);
  return code;
}

FileDescriptor file_holding(std::string_view content) {
  FileDescriptor file = must(make_memory_file("content"));
  must(write_all(file.get(), content));
  return file;
}

TEST_CASE("a copy is found wherever it lies, but for its patched pages") {
  std::mt19937_64 random(GENERATE(range(0, 40)));
  const std::string original = random_code(random, 80 * kPageBytes);
  const std::size_t size = 5 * kPageBytes + random() % (50 * kPageBytes);
  const std::size_t from = random() % (original.size() - size);
  const std::size_t to = random() % (20 * kPageBytes);
  std::string bytes(100 * kPageBytes, '\0');
  bytes.replace(to, size, original, from, size);
  const std::size_t patched = (to / kPageBytes + 2) * kPageBytes;
  bytes[patched + 100] ^= 1;
  const FileDescriptor file = file_holding(original);
  const FileDescriptor memory = file_holding(bytes);

  const auto search = [&](std::size_t address) {
    std::int64_t allowance = INT64_MAX;
    return must(CodePage::read(memory, RuntimeAddress{address}))
        .search(file, {FileOffset{}, FileOffset{original.size()}}, CodePage::Alignment::Any, allowance);
  };
  CHECK_FALSE(search(patched));
  const CopiedRange found = must(search(to + size - kPageBytes));
  std::int64_t allowance = INT64_MAX;
  CHECK(whole_copy(memory, {RuntimeAddress{}, RuntimeAddress{bytes.size()}}, file, found, allowance) ==
        std::vector<CopiedRange>{{{RuntimeAddress{to}, RuntimeAddress{patched}}, FileOffset{from}},
                                 {{RuntimeAddress{patched + kPageBytes}, RuntimeAddress{to + size}},
                                  FileOffset{from + patched + kPageBytes - to}}});
}

TEST_CASE("of an endless copy, only the allowance is compared") {
  constexpr std::uint64_t kTerabyte = std::uint64_t{1} << 40;
  const FileDescriptor holes = file_holding("");
  REQUIRE(::ftruncate(holes.get(), kTerabyte) == 0);
  const CopiedRange found{{RuntimeAddress{}, RuntimeAddress{kPageBytes}}, FileOffset{}};
  std::int64_t allowance = 1 << 20;
  CHECK(whole_copy(holes, {RuntimeAddress{}, RuntimeAddress{kTerabyte}}, holes, found, allowance) ==
        std::vector<CopiedRange>{{{RuntimeAddress{}, RuntimeAddress{1 << 20}}, FileOffset{}}});
  CHECK(allowance == 0);
}

TEST_CASE("filler identifies no file") {
  const FileDescriptor memory = file_holding(std::string(100, '\x90') + "\xc3" + std::string(kPageBytes, '\0'));
  CHECK_FALSE(CodePage::read(memory, RuntimeAddress{}));
}

/// A process whose code has been replaced by anonymous memory, between two mappings of its file.
struct CopyingMachine : FakeMachine {
  CopyingMachine() {
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
    const std::string content = random_code(random, 3 * kPageBytes);
    const FileId id = id_in_stat(must(open_regular_file(root.write("app", content))));
    const std::string file = fmt::format("{:x}:{:x} {} {}", id.major, id.minor, id.inode, root / "app");
    const std::string maps = fmt::format(
        "400000-401000 r--p 0 {0}\n401000-402000 r-xp 0 0:0 0\n402000-403000 r--p 2000 {0}\n"
        "10000000-20000000 rwxp 0 0:0 0\n",
        file);
    add_thread(kPid, kPid, maps);
    root.write("proc/42/maps", maps);
    root.write("proc/42/comm", "app\n");
    const std::string memory = root.write("proc/42/mem", std::string(0x400000, '\0') + content);
    REQUIRE(::inotify_add_watch(watch.get(), memory.c_str(), IN_OPEN | IN_CLOSE) >= 0);
  }

  void tick(RuntimeAddress at) const { kernel.sampler().emit_sample({.context = {.pid = kPid}, .ip = at}); }
  [[nodiscard]] std::size_t times_memory_was_opened() const {
    std::vector<inotify_event> events(10'000);
    const ssize_t size = ::read(watch.get(), events.data(), events.size() * sizeof(inotify_event));
    return std::max<ssize_t>(size, 0) / sizeof(inotify_event) / 2;
  }

  FileDescriptor watch{::inotify_init1(IN_NONBLOCK)};
};

TEST_CASE_METHOD(CopyingMachine, "the memory of a process is read for a copy, unless it is excluded") {
  const bool is_excluded = GENERATE(false, true);
  options.rules.exclude.commands = {is_excluded ? "app" : "other"};
  const auto session = must(start());
  tick(kCode + 0x10);
  session->finish();
  CHECK(times_memory_was_opened() == (is_excluded ? 0 : 1));
  const auto name = [](const MappedFile& file, FileOffset offset) {
    return fmt::format("{}+{:x}", file.path, raw(offset));
  };
  CHECK(sink.samples(name).contains(root / "app+1010") == !is_excluded);
}

TEST_CASE_METHOD(CopyingMachine, "a JIT's pages are looked at only a few times") {
  const auto session = must(start());
  for (std::size_t page = 0; page < 2000; ++page) {
    tick(RuntimeAddress{0x10000000 + page * kPageBytes});
    if (page % 100 == 0) session->step();
  }
  session->finish();
  CHECK(sink.totals.kept == 2000);
  CHECK(times_memory_was_opened() <= 20);
}

}  // namespace
}  // namespace cfgprof::test
