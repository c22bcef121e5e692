// What only look-ahead does. live_test.cpp has what all sources share.

#include <unistd.h>

#include "collect/cgroup.h"
#include "collect/host.h"
#include "collect/read_permits.h"
#include "fakes/memory_sink.h"
#include "programs.h"

namespace cfgprof::test {
namespace {

struct Lookahead : Programs {
  Lookahead() : Programs(SourceKind::Lookahead) {}

  /// Newer kernels mark an event's ring as they do a device. tests/guest has a real one.
  [[nodiscard]] bool ring_counts_as_device() const {
    const Target target(User::Root, {a, "device", "wait"});
    return has_device_memory(must(read_file(fmt::format("/proc/{}/smaps", target.pid()))));
  }
};

#define NEEDS_DEVICE_MEMORY()             \
  SKIP_UNLESS_USABLE(source, User::Root); \
  SKIP_UNLESS(ring_counts_as_device(), Hardware, "this machine has no harmless device memory")

void check_sampled_but_not_read(const Findings& found, const std::string& build) {
  CAPTURE(build, found.error, found.weights, found.traced, found.trace_ends);
  CHECK(found.share(build) > 0.15);
  CHECK(found.traced_share(build) == 0);
  CHECK(found.trace_ends.contains("not-permitted"));
}

TEST_CASE_METHOD(Lookahead, "a process that has device memory gets timer samples only") {
  NEEDS_DEVICE_MEMORY();
  const Target with(User::Root, {a, "device", "wait", "spin", "400"});
  const Target without(User::Root, {b, "wait", "spin", "400"});
  Collection collection(User::Root, {.source = source, .pids = {with.pid(), without.pid()}});
  with.resume();
  without.resume();
  const Findings found = collection.findings();
  check_sampled_but_not_read(found, "target_a");
  CHECK(found.traced_share("target_b") > 0);
}

// In these the collector has a second to notice, and looks at least four times in one.

TEST_CASE_METHOD(Lookahead, "a process is no longer read once it maps a device, until it calls exec") {
  NEEDS_DEVICE_MEMORY();
  const Findings found = record(
      User::Root, {a, "spin", "100", "device", "spin", "1000", "plugin", plugin_b, "600", "exec", b, "spin", "1000"});
  CHECK(found.traced_share("target_a") > 0);
  check_sampled_but_not_read(found, "plugin_b");
  CHECK(found.traced_share("target_b") > 0);
}

TEST_CASE_METHOD(Lookahead, "a process that brings a device into the cgroup is no longer read") {
  NEEDS_DEVICE_MEMORY();
  const TransientCgroup cgroup = must(TransientCgroup::create(Host::real().system));
  Collection collection(User::Root, {.source = source, .cgroups = {cgroup.folder()}});
  Target target(User::Root, {a, "device", "wait", "spin", "1000", "plugin", plugin_a, "400"});
  must(cgroup.admit(target.pid()));
  target.resume();
  CHECK(target.finish().status == 0);
  collection.stop();
  check_sampled_but_not_read(collection.findings(), "plugin_a");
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
  REQUIRE(must(collect({.source = source, .overhead = 0.2, .command = {"sh", "-c", "$0; $0; $0; $0", program}},
                       sink)) == 0);
  LoopRows rows(sink, program);
  REQUIRE(rows.ticks[TickRole::Sample].count >= 50);
  CHECK(rows.ticks[TickRole::TraceStart].count == rows.ticks[TickRole::Sample].count);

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

}  // namespace
}  // namespace cfgprof::test
