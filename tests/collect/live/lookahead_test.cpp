// What only look-ahead does. live_test.cpp has what all sources share.

#include "fakes/memory_sink.h"
#include "programs.h"

namespace cfgprof::test {
namespace {

struct Lookahead : Programs {
  Lookahead() : Programs(SourceKind::Lookahead) {}
};

// tests/guest has real devices too.
TEST_CASE_METHOD(Lookahead, "traces read plain memory but not a device's, whichever thread has just mapped it") {
  SKIP_UNLESS_USABLE(source, User::Root);
  const std::string bait = copy("device_bait");
  const std::string when = GENERATE("swapped", "raced");
  Findings plain = record(User::Root, {bait, "plain", "load", when, "400"});
  CAPTURE(when, plain.error, plain.trace_ends);
  CHECK(plain.trace_ends["fault"] > 0);
  CHECK(plain.trace_ends["device-memory"] == 0);

  Findings device = record(User::Root, {bait, "ring", "load", when, "400"});
  CAPTURE(device.error, device.trace_ends);
  CHECK(device.trace_ends["fault"] == 0);
  CHECK(device.trace_ends["device-memory"] > 0);
}

using Weights = std::map<std::pair<std::string, std::string>, double>;

/// The rows that lie in the loop of programs/known_odds.c, by its labels.
struct LoopRows {
  LoopRows(const MemorySink& sink, const std::string& program) {
    constexpr std::string_view kMarker = "odds-marker:";
    const std::string bytes = must(read_file(program));
    const std::size_t marker = bytes.find(kMarker);
    std::size_t next = marker + kMarker.size();
    for (const char* name : {"top", "choice", "calling", "rest", "back", "leaf"}) {
      labels[FileOffset{marker + bytes.at(next++)}] = name;
    }
    for (const CollectedBatch& each : sink.batches) {
      const auto is_ours = [&](ModuleIndex module) { return each.files.at(index_of(module))->path == program; };
      for (const EvidenceGroup& group : each.batch.evidence.groups) {
        if (group.source.kind == SourceKind::Lookahead) add(group, is_ours);
      }
    }
  }

  void add(const EvidenceGroup& group, const std::function<bool(ModuleIndex)>& is_ours) {
    for (const BranchRow& row : group.branches) {
      if (!is_ours(row.from.module) || !labels.contains(row.from.offset)) continue;
      branches[{labels.at(row.from.offset), labels.at(row.to.offset)}] += row.tally.weight;
    }
    for (const RangeRow& row : group.ranges) {
      if (!is_ours(row.module) || !labels.contains(row.start) || !labels.contains(row.end)) continue;
      ranges[{labels.at(row.start), labels.at(row.end)}] += row.tally.weight;
    }
    for (const TickRow& row : group.ticks) {
      if (is_ours(row.at.module)) ticks[row.role] += row.tally;
    }
  }

  std::map<FileOffset, std::string> labels;
  Weights branches;
  Weights ranges;
  std::map<TickRole, Tally> ticks;
};

TEST_CASE_METHOD(Lookahead, "a program with known odds gives the right rows, wherever it is loaded") {
  SKIP_UNLESS_USABLE(source, User::Root);
  const std::string program = copy("known_odds");
  MemorySink sink;
  REQUIRE(must(collect(Host::real(),
                       {.source = source, .overhead = 0.2, .command = {"sh", "-c", "$0; $0; $0; $0", program}},
                       sink)) == 0);
  LoopRows rows(sink, program);
  REQUIRE(rows.ticks[TickRole::Sample].count >= 50);
  CHECK(rows.ticks[TickRole::TraceEnd].count == 0);  // none ended early

  const double round = rows.branches.at({"back", "top"});
  const auto check_rounds = [&](Weights found, const Weights& expected) {
    for (const auto& [ends, share] : expected) found[ends] -= share * round;
    for (const auto& [ends, excess] : found) {
      CAPTURE(ends.first, ends.second);
      CHECK(excess / round == Approx(0).margin(0.01));
    }
  };
  CHECK(rows.branches.size() == 4);
  check_rounds(
      rows.branches,
      {{{"choice", "rest"}, 0.75}, {{"calling", "leaf"}, 0.25}, {{"leaf", "rest"}, 0.25}, {{"back", "top"}, 1}});
  check_rounds(
      rows.ranges,
      {{{"top", "choice"}, 0.75}, {{"top", "calling"}, 0.25}, {{"leaf", "leaf"}, 0.25}, {{"rest", "back"}, 1}});
}

TEST_CASE_METHOD(Lookahead, "traces pass through readings of the clock, which runs on from the thread's last") {
  SKIP_UNLESS_USABLE(source, User::Root);
  const std::string clock = read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource").value_or("");
  SKIP_UNLESS(clock == "tsc\n" || clock == "hyperv_clocksource_tsc_page\n", Hardware,
              "reading this machine's clock may take a system call");
  const std::string program = copy("clock_odds");
  Findings found = record(User::Root, {program});
  CAPTURE(found.error, found.trace_ends);
  const std::uint64_t whole = found.trace_ends["time"] + found.trace_ends["length"];
  CHECK(whole >= 20);
  CHECK(found.trace_ends["device-memory"] == 0);
  CHECK(10 * (found.trace_ends["system-call"] + found.trace_ends["unknown-condition"]) < whole);

  MemorySink sink;
  REQUIRE(must(collect(Host::real(), {.source = source, .overhead = 0.06, .command = {program}}, sink)) == 0);
  const Weights branches = LoopRows(sink, program).branches;
  CHECK(branches.at({"calling", "leaf"}) / branches.at({"back", "top"}) == Approx(0.25).margin(0.03));
}

}  // namespace
}  // namespace cfgprof::test
