// Traces real programs as Unicorn runs them, and checks each branch against what they go on to do.

#include <fmt/ranges.h>

#include <map>

#include "../random.h"
#include "emulated_process.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

constexpr U32 kTraceSteps = 4096;
constexpr U64 kBaseFeatures = 0x3;                       // floating point and NEON
constexpr U64 kServerFeatures = kBaseFeatures | 1 << 8;  // and atomics

struct Tally {
  U64 branches = 0;
  U64 traces = 0;
  U64 steps = 0;
  std::map<int, U64> ends;
  std::string fault;
};

/// Starts a trace whenever the program has run past the last one.
class TraceChecker {
 public:
  TraceChecker(const Emulator& emulator, Tally& tally) : emulator_(emulator), tally_(tally) {}

  void on_block(U64 start, U32 bytes) {
    if (!ahead_.empty() && ahead_.front().to == ahead_.front().from + sizeof(U32) && ahead_.front().to == start)
      ahead_ = ahead_.subspan(1);
    if (start != end_ && !ahead_.empty()) check(end_ - sizeof(U32), start);
    end_ = start + bytes;
    if (!ahead_.empty()) return;
    ArmRegisters registers = emulator_.registers(false);
    registers.ip = start;
    emulator_.begin_trace(registers);
    ++tally_.ends[interpret_arm(emulator_.interpreter(), kTraceSteps)];
    const TraceHeader& trace = *arm_trace_of(emulator_.interpreter());
    ahead_ = {arm_branches_of(emulator_.interpreter()), trace.branch_count};
    ++tally_.traces;
    tally_.steps += trace.steps;
  }

 private:
  void check(U64 from, U64 to) {
    if (ahead_.front().from != from || ahead_.front().to != to) {
      tally_.fault = fmt::format("{:#x} led to {:#x}, where the trace has {:#x} to {:#x}", from, to,
                                 ahead_.front().from, ahead_.front().to);
    }
    ++tally_.branches;
    ahead_ = ahead_.subspan(1);
  }

  const Emulator& emulator_;
  Tally& tally_;
  std::span<const TraceBranch> ahead_;
  U64 end_ = 0;  // of the last block
};

std::string first_line_of(const std::vector<std::string>& command) {
  const std::string output = output_of(command);
  return output.substr(0, output.find('\n'));
}

TEST_CASE("no trace of an Arm program has a wrong branch") {
  static const std::string root =
      first_line_of({source_path("scripts/arm-root"), "gzip", "xz-utils", "sqlite3", "lua5.4", "perl-base"});
  const TempDir folder;
  const std::string text = root + "/usr/lib/aarch64-linux-gnu/libsqlite3.so.0";
  const std::string calls = folder / "library_calls";
  const std::map<std::string, std::vector<std::string>> commands{
      {"library_calls", {calls}},
      {"gzip", {root + "/bin/gzip", "-9cf", text, text, text, text}},
      {"xz", {root + "/usr/bin/xz", "-T1", "-2cf", text, text, text}},
      {"sqlite",
       {root + "/usr/bin/sqlite3", "-batch", ":memory:",
        "CREATE TABLE t(n, name, x); CREATE INDEX i ON t(name); WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + "
        "1 FROM c) "
        "INSERT INTO t SELECT n, printf('%x', n * 7919 % 65521), sqrt(n) / 3 FROM c"}},
      {"lua",
       {root + "/usr/bin/lua5.4", "-e",
        "for n = 1, 1e9 do local t = {} for w in ('%g of %d'):format(n / 7, n):rep(9, ' '):gmatch('%w+') do t[#t + 1] "
        "= w:upper() end table.sort(t) end"}},
      {"perl",
       {root + "/usr/bin/perl", "-e",
        "for my $n (1 .. 1e9) { my %h; $h{$_} += $n / 3 for qq(a$n bb$n c) =~ /(\\w+)/g; join ',', sort values %h }"}}};
  const auto [name, model, features] =
      GENERATE(table<std::string, int, U64>({{"library_calls", UC_CPU_ARM64_A72, kBaseFeatures},
                                             {"library_calls", UC_CPU_ARM64_MAX, kServerFeatures},
                                             {"gzip", UC_CPU_ARM64_A72, kBaseFeatures},
                                             {"xz", UC_CPU_ARM64_A72, kBaseFeatures},
                                             {"sqlite", UC_CPU_ARM64_A72, kBaseFeatures},
                                             {"lua", UC_CPU_ARM64_MAX, kServerFeatures},
                                             {"perl", UC_CPU_ARM64_MAX, kServerFeatures}}));
  CAPTURE(name, model);
  if (name == "library_calls") {
    output_of({"aarch64-linux-gnu-gcc", "-O2", "-fno-builtin", "-mbranch-protection=standard", "-o", calls,
               source_path("tests/collect/lookahead/programs/library_calls.c"), "-lm"});
  }
  std::vector<std::string> command{root + "/lib/ld-linux-aarch64.so.1", "--inhibit-cache", "--library-path",
                                   fmt::format("{0}/lib/aarch64-linux-gnu:{0}/usr/lib/aarch64-linux-gnu", root)};
  command.insert(command.end(), commands.at(name).begin(), commands.at(name).end());

  // With the effort of scripts/test --full, the seven make 10^8.
  const U64 wanted = 600'000ULL * effort() * effort();
  EmulatedProcess process(model, features, command);
  Tally tally;
  TraceChecker checker(process.emulator(), tally);
  CHECK(process.run([&](U64 start, U32 bytes) {
    checker.on_block(start, bytes);
    return tally.branches < wanted && tally.fault.empty();
  }) == 0);
  CHECK(tally.fault.empty());
  INFO(tally.fault);
  CHECK(tally.branches >= wanted);
  CHECK(tally.ends[kEndUnsupported] <= tally.traces / 100);
  CHECK(tally.steps / tally.traces > 300);
  fmt::print("{}: {} branches in {} traces of {} steps; by TraceEnd: {}\n", name, tally.branches, tally.traces,
             tally.steps / tally.traces, tally.ends);
}

TEST_CASE("SVE, signed pointers and atomic minima are as QEMU has them") {
  const TempDir folder;
  output_of({"aarch64-linux-gnu-gcc", "-O1", "-static", "-march=armv8.3-a+sve", "-mbranch-protection=pac-ret+leaf",
             "-I", source_path("lib"), "-o", folder / "in_qemu",
             source_path("tests/collect/lookahead/aarch64/programs/in_qemu.c"),
             source_path("tests/collect/lookahead/aarch64/native_interpreter.c")});
  for (const int vector_bytes : {16, 32, 64}) {
    CAPTURE(vector_bytes);
    CHECK(first_line_of({"qemu-aarch64", "-cpu", fmt::format("max,sve-default-vector-length={}", vector_bytes),
                         folder / "in_qemu"}) == "all agree");
  }
}

}  // namespace
}  // namespace cfgprof::test
