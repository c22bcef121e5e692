#include "ingest/record/jit_backlog.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <filesystem>

#include "base/clocks.h"
#include "model/evidence/row_accumulator.h"
#include "support/captured_log.h"
#include "support/jitdump_writer.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;
using JitCounts = std::map<std::string, std::uint64_t>;

/// A runtime in a made-up /proc, whose pid is 7 in its own namespace, and the batches of a collector that samples it.
class BacklogFixture {
 protected:
  static constexpr pid_t kPid = 500;
  static constexpr std::uint64_t kSecond = 1'000'000'000;
  static constexpr std::string_view kMap = "proc/500/root/tmp/perf-7.map";
  static constexpr std::string_view kDump = "proc/500/root/jit-7.dump";

  BacklogFixture() {
    const auto ticks_since_boot = read_clock(CLOCK_BOOTTIME) * ::sysconf(_SC_CLK_TCK) / 1s;
    root_.write("proc/500/stat",
                fmt::format("500 (node) R 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 {} 0", ticks_since_boot));
    root_.write("proc/500/status",
                fmt::format("Name:\tnode\nUid:\t{0}\t{0}\t{0}\t{0}\nNStgid:\t500\t7\n", ::geteuid()));
    root_.write("proc/500/root/tmp/other", "");
  }

  /// `written` is relative to now, and so to the end of a batch that is made now.
  void append(std::string_view name, std::string_view bytes, Nanoseconds written = 0s) {
    const FileDescriptor file = must(open_file(root_ / name, O_WRONLY | O_CREAT | O_APPEND));
    must(write_all(file.get(), bytes));
    const Nanoseconds time = read_clock(CLOCK_REALTIME) + written;
    const timespec stamp{time / 1s, (time % 1s).count()};
    ::futimens(file.get(), std::array{stamp, stamp}.data());
  }

  void map_file(const std::string& path) {
    struct stat status{};
    ::stat((root_ / ("proc/500/root" + path)).c_str(), &status);
    const FileId id{major(status.st_dev), minor(status.st_dev), status.st_ino};
    running_.space->add(Mapping::of({.range = {RuntimeAddress{1}, RuntimeAddress{2}}, .file = id, .path = path}));
  }

  bool find_process() {
    process_ = JitProcess::find(system_, processes_, running_, {.pid = kPid, .tid = kPid}, refusal);
    if (process_ && process_->dump().is_open()) offsets_ = JitOffsets(0);
    return process_ != nullptr;
  }
  void end_process() { std::filesystem::remove(root_ / "proc/500/stat"); }

  [[nodiscard]] CodeLocation in_jit(std::uint64_t address, std::uint64_t time, JitUse use = JitUse::Time) const {
    return {module_index(1), must(offsets_.offset_of(RuntimeAddress{address}, time, use))};
  }

  /// A sample in the JIT's code, and one in native code that it called.
  void sample(std::uint64_t address, std::uint64_t time = 0) {
    const std::array stack{CodeLocation{module_index(0), FileOffset{0x40}}, in_jit(address, time)};
    for (const auto frames : {std::span(stack).subspan(0), std::span(stack).subspan(1)}) {
      rows.add(TickRow{.at = frames[0], .flags = 1, .tally = {1, 1, 10}});
      rows.stacks().add(rows.stacks().stack("main", false, frames), 1, 10);
      ++samples_;
    }
  }

  /// With one more sample, of another program.
  CollectedBatch flush(JitBacklog& backlog) {
    const Timestamp now(read_clock(CLOCK_REALTIME));
    CollectedBatch collected{.batch = {.window = {now - 1s, now}, .totals = {.kept = std::exchange(samples_, 0) + 1}}};
    collected.files = {
        std::make_shared<MappedFile>(MappedFile{.path = "native"}),
        std::make_shared<MappedFile>(MappedFile{
            .path = "[anonymous]", .kind = ModuleKind::Anonymous, .jit = MappedJit{process_, "node", offsets_}})};
    collected.batch.evidence.groups = {
        rows.take({}, {{"command", "node"}}),
        {.ticks = {TickRow{.at = {module_index(0), FileOffset{0x50}}, .tally = {1, 1, 10}}}}};
    backlog.name_or_hold(collected);
    return collected;
  }

  JitBacklog backlog_with(JitPatience patience = {}) {
    const auto parser = [this](ByteView request, int file) {
      Result<Bytes> reply = answer_jit_request(request, file);
      reply_bytes += reply ? reply->size() : 0;
      return reply;
    };
    return {parser, Architecture::X86_64, patience, ledger_};
  }

  static std::string name_in(const CollectedBatch& collected, CodeLocation at) {
    const MappedFile& file = *collected.files.at(index_of(at.module));
    if (file.kind != ModuleKind::Jit) return fmt::format("{}+{:x}", file.path, raw(at.offset));
    CHECK(file.path == "[jit] node");
    const std::vector<NamedFunction>& functions = collected.batch.evidence.functions.at(at.module);
    const auto function = std::ranges::find(functions, slot_holding(at.offset), &NamedFunction::start);
    REQUIRE(function != functions.end());
    return fmt::format("{}+{:x}", function->name, at.offset - function->start);
  }

  /// Also checks that the batch counts them, and that stacks end where ticks are.
  static JitCounts ticks_of(const CollectedBatch& collected) {
    JitCounts all;
    std::uint64_t samples = 0;
    for (const EvidenceGroup& group : collected.batch.evidence.groups) {
      JitCounts ticks;
      JitCounts stacks;
      for (const TickRow& tick : group.ticks) {
        ticks[name_in(collected, tick.at)] += tick.tally.count;
        samples += tick.tally.count;
      }
      for (const StackFrame& frame : group.stacks.frames) {
        if (frame.kind == FrameKind::Code) stacks[name_in(collected, frame.at)] += frame.count;
      }
      if (!stacks.empty()) CHECK(stacks == ticks);
      all.merge(ticks);
    }
    CHECK(samples == collected.batch.totals.kept);
    return all;
  }

  const TempDir& root() { return root_; }

  RowAccumulator rows;
  std::string refusal;
  std::size_t reply_bytes = 0;

 private:
  TempDir root_;
  SystemFiles system_{root_.path()};
  ProcessTable processes_;
  Process running_{.pid = kPid, .command = "node"};
  std::shared_ptr<const JitProcess> process_;
  JitOffsets offsets_;
  RunLedger ledger_;
  std::uint64_t samples_ = 0;
};

TEST_CASE_METHOD(BacklogFixture, "code that a perf map names is not held back, and the map is scanned only once") {
  std::string lines = "1000 10 old\n";
  for (int line = 0; line < 10'000; ++line) lines += fmt::format("{:x} 10 cold\n", 0x10000 + (line * 16));
  append(kMap, lines);
  REQUIRE(find_process());
  JitBacklog backlog = backlog_with();
  sample(0x1004);
  CHECK(ticks_of(flush(backlog)) == JitCounts{{"old+0", 1}, {"native+40", 1}, {"native+50", 1}});

  append(kMap, "1002 10 new\n");
  std::filesystem::remove(root() / kMap);
  reply_bytes = 0;
  sample(0x1004);
  CHECK(ticks_of(flush(backlog)).contains("new+0"));
  CHECK(reply_bytes < 1000);
  CHECK_FALSE(backlog.take_due());
}

TEST_CASE_METHOD(BacklogFixture, "a process with no file, a stale one or a linked one has nothing to wait for") {
  CHECK_FALSE(find_process());
  append(kMap, "1000 10 earlier process\n", -10s);
  CHECK_FALSE(find_process());
  CHECK(refusal.empty());
  append(kMap, "");
  std::filesystem::create_hard_link(root() / kMap, root() / "link");
  CHECK_FALSE(find_process());
  CHECK(refusal == "/tmp/perf-7.map has another hard link");
  std::filesystem::remove(root() / kMap);
  REQUIRE(::mkfifo((root() / kMap).c_str(), 0600) == 0);
  CHECK_FALSE(find_process());
  CHECK(refusal == "/tmp/perf-7.map is not a regular file");
}

TEST_CASE_METHOD(BacklogFixture, "a JVM's samples wait for the map that it writes on exit, in memory or in files") {
  map_file("/lib/server/libjvm.so");
  REQUIRE(find_process());
  JitBacklog backlog = backlog_with({.max_rows_in_memory = GENERATE(0U, 7U, 1000U)});
  std::vector<TimeRange> windows;
  for (int batch = 0; batch < 3; ++batch) {
    sample(0x1004);
    sample(0x9000);
    const CollectedBatch now = flush(backlog);
    windows.push_back(now.batch.window);
    CHECK(ticks_of(now) == JitCounts{{"native+50", 1}});
    CHECK_FALSE(backlog.take_due());
  }
  append(kMap, "0x1000 0x10 hot\n");
  end_process();
  flush(backlog);
  for (const TimeRange& window : windows) {
    const CollectedBatch late = must(backlog.take_due());
    CHECK(ticks_of(late) == JitCounts{{"hot+0", 1}, {"[anonymous]+0", 1}, {"native+40", 2}});
    CHECK(late.batch.window.end == window.end);
  }
  CHECK_FALSE(backlog.take_due());
}

TEST_CASE_METHOD(BacklogFixture, "samples that can wait no longer are stored as anonymous") {
  map_file("/lib/server/libjvm.so");
  REQUIRE(find_process());
  const int limit = GENERATE(0, 1, 2);
  JitBacklog backlog = backlog_with({.max_wait = limit == 0 ? 0s : 1000s,
                                     .max_rows_in_memory = limit == 1 ? 1U : 1000U,
                                     .spools = false,
                                     .stretches_windows = true});
  sample(0x1004);
  const TimeRange first = flush(backlog).batch.window;
  const TimeRange second = flush(backlog).batch.window;
  if (limit == 2) backlog.stop_waiting();
  const CollectedBatch late = must(backlog.take_due());
  CHECK(ticks_of(late) == JitCounts{{"[anonymous]+0", 1}, {"native+40", 1}});
  CHECK(late.batch.window.start == first.start);
  CHECK(late.batch.window.end == second.end);
  CHECK_FALSE(backlog.take_due());
}

TEST_CASE_METHOD(BacklogFixture, "a jitdump names a reused address by time, once its buffer has been written") {
  const std::string code(16, '\x90');
  append(kDump, Jitdump::header() + Jitdump::load(0, 0x1000, "first", code) + Jitdump::load(0, 0x1010, "next", code),
         -1s);
  map_file("/jit-7.dump");
  REQUIRE(find_process());
  JitBacklog backlog = backlog_with();
  for (const std::uint64_t time : {kSecond / 2, 7 * kSecond / 3, 4 * kSecond}) {
    sample(0x1004, time);
    const auto at = [&](std::uint64_t address) { return in_jit(address, time, JitUse::Branches); };
    rows.begin_trace();
    rows.count_branch(at(0x1008), at(0x1002), 1, 0);
    rows.count_branch(at(0x1008), at(0x9000), 1, 0);
    rows.count_range(module_index(1), at(0x1002).offset, at(0x1008).offset, 1);
    rows.count_range(module_index(1), at(0x1002).offset, at(0x1012).offset, 1);
  }
  CHECK(ticks_of(flush(backlog)) == JitCounts{{"native+50", 1}});
  CHECK_FALSE(backlog.take_due());

  append(kDump, Jitdump::load(3 * kSecond, 0x1000, "second", code), 1s);
  const CollectedBatch late = must(backlog.take_due());
  CHECK(ticks_of(late) == JitCounts{{"first+4", 2}, {"second+4", 1}, {"native+40", 3}});
  // The middle sample's branches are in the second in which the code was replaced.
  const EvidenceGroup& group = late.batch.evidence.groups.at(0);
  JitCounts traced;
  for (const BranchRow& row : group.branches)
    traced[name_in(late, row.from) + " to " + name_in(late, row.to)] += row.tally.count;
  for (const RangeRow& row : group.ranges) traced["until " + name_in(late, {row.module, row.end})] += row.tally.count;
  CHECK(traced ==
        JitCounts{{"first+8 to first+2", 1}, {"second+8 to second+2", 1}, {"until first+8", 1}, {"until second+8", 1}});
  CHECK(late.batch.totals.dropped_branches == NamedCounts{{"anonymous-code", 4}, {"split-range", 2}});
  for (const NamedFunction& function : late.batch.evidence.functions.begin()->second) {
    CHECK(as_text(function.code->bytes) == code);
  }
}

TEST_CASE_METHOD(BacklogFixture, "a map overrules a jitdump whose buffer still holds the code that took an address") {
  const std::string code(16, '\x90');
  append(kDump, Jitdump::header() + Jitdump::load(0, 0x1000, "dead", code) + Jitdump::load(0, 0x2000, "alive", code),
         1s);
  append(kMap, "1000 10 dead\n2000 10 alive\n1000 20 new\n", 2s);
  map_file("/jit-7.dump");
  REQUIRE(find_process());
  JitBacklog backlog = backlog_with();
  sample(0x1004, kSecond);
  sample(0x2004, kSecond);
  CHECK(ticks_of(flush(backlog)) == JitCounts{{"new+0", 1}, {"alive+4", 1}, {"native+40", 2}, {"native+50", 1}});
}

TEST_CASE_METHOD(BacklogFixture, "files that are large only by their dead code do not push each other out") {
  const std::string code(16, '\x90');
  std::string dump = Jitdump::header();
  std::string lines = "2000 10 mapped\n";
  for (std::size_t count = 0; count < LiveJits::kMaxIndexEntries * 3 / 5; ++count) {
    dump += Jitdump::load(count, 0x1000, "dumped", code);
    lines += "1000 10 dumped\n";
  }
  append(kDump, dump, 1h);
  append(kMap, lines);
  map_file("/jit-7.dump");
  REQUIRE(find_process());
  JitBacklog backlog = backlog_with();
  const auto names_both = [&] {
    reply_bytes = 0;
    sample(0x1004, 2 * kSecond);
    sample(0x2004, 2 * kSecond);
    return ticks_of(flush(backlog)) == JitCounts{{"dumped+4", 1}, {"mapped+0", 1}, {"native+40", 2}, {"native+50", 1}};
  };
  // A slow machine needs several batches for the first scan.
  for (int batches = 0; !names_both(); ++batches) REQUIRE(batches < 20);
  CHECK(names_both());
  CHECK(reply_bytes < 1000);
}

TEST_CASE_METHOD(BacklogFixture, "a damaged map costs its own names and one warning") {
  append(kMap, "nonsense\n1000 10 good\n");
  REQUIRE(find_process());
  JitBacklog backlog = backlog_with();
  const CapturedLog log;
  for (int batch = 0; batch < 2; ++batch) {
    sample(0x1004);
    CHECK(ticks_of(flush(backlog)).contains("good+0"));
    append(kMap, "more nonsense\n");
  }
  CHECK_THAT(log.text(), Catch::Contains("/tmp/perf-7.map: the line at byte 0"));
  CHECK(std::ranges::count(log.text(), '\n') == 1);
}

}  // namespace
}  // namespace cfgprof::test
