#include "collect/aggregate/branch_stack.h"

#include <rapidcheck.h>

#include "support/check.h"

namespace cfgprof::test {
namespace {

constexpr std::uint64_t kKernel = 0xffffffff81000000;
constexpr std::uint64_t kMispredicted = 1;
constexpr std::uint64_t kAborted = 8;
constexpr std::uint64_t kOneCycle = 1U << 4;
constexpr std::uint64_t kWrongPath = 1U << 24;

using Stack = std::vector<BranchEntry>;
using Counts = std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>;

BranchEntry jump(std::uint64_t from, std::uint64_t to, std::uint64_t flags = 0) {
  return {RuntimeAddress{from}, RuntimeAddress{to}, flags};
}

/// A program at 0x1000, a library at 0x8000 and a JIT's code at 0x9000, with offsets equal to addresses.
class StackMachine {
 public:
  StackMachine() {
    map(0x1000, 0x8000, "/program");
    map(0x8000, 0x9000, "/library");
    map(0x9000, 0xa000, "//anon");
  }

  void sample(const Stack& stack, CpuMode mode = CpuMode::User, AnonymousBranches jit = AnonymousBranches::Drop) {
    const SampleRecord record{
        .context = {.pid = 1}, .ip = RuntimeAddress{0x1000}, .mode = mode, .period = 600, .branches = stack};
    add_branch_sample({.kind = SourceKind::Hardware}, record, aggregator_, jit);
    Batch batch = aggregator_.take();
    totals = batch.totals;
    rows = batch.evidence.groups.empty() ? EvidenceGroup{} : batch.evidence.groups.front();
  }

  [[nodiscard]] Counts branches() const {
    Counts counts;
    for (const BranchRow& row : rows.branches) counts[{raw(row.from.offset), raw(row.to.offset)}] = row.tally.count;
    return counts;
  }
  [[nodiscard]] Counts ranges() const {
    Counts counts;
    for (const RangeRow& row : rows.ranges) counts[{raw(row.start), raw(row.end)}] = row.tally.count;
    return counts;
  }

  CollectionTotals totals;
  EvidenceGroup rows;

 private:
  void map(std::uint64_t start, std::uint64_t end, std::string_view path) {
    processes_.apply(MapRecord{
        .pid = 1, .range = {RuntimeAddress{start}, RuntimeAddress{end}}, .offset = FileOffset{start}, .path = path});
  }
  static ModuleIndex module_of(const Mapping& mapping, const RecordContext& /*sample*/) {
    return module_index(raw(mapping.range.start) >> 12);
  }

  ProcessTable processes_;
  Aggregator aggregator_{processes_, module_of, {}};
};

TEST_CASE("a stack's branches share the period, and so do the ranges between them") {
  StackMachine machine;
  machine.sample({jump(0x8020, 0x1030), jump(0x1028, 0x8000, kMispredicted), jump(0x1000, 0x1020), jump(0, 0)});
  CHECK(machine.branches() == Counts{{{0x1000, 0x1020}, 1}, {{0x1028, 0x8000}, 1}, {{0x8020, 0x1030}, 1}});
  CHECK(machine.ranges() == Counts{{{0x1020, 0x1028}, 1}, {{0x8000, 0x8020}, 1}});
  for (const BranchRow& row : machine.rows.branches) {
    CHECK(row.tally.weight == 200);
    CHECK(row.mispredictions == (raw(row.from.offset) == 0x1028 ? 1U : 0U));
  }
  for (const RangeRow& row : machine.rows.ranges) CHECK(row.tally.weight == 300);
  CHECK(machine.rows.ticks.at(0).tally.weight == 600);
  CHECK(machine.totals.dropped_branches == NamedCounts{{"zero-entry", 1}});
}

TEST_CASE("each bogus part of a stack is dropped under its reason, and the rest is kept") {
  StackMachine machine;
  machine.sample({jump(0x1090, 0x1100), jump(0x1500, 0x1600, kWrongPath), jump(0x1070, 0x1080), jump(kKernel, 0x1060),
                  jump(0x1050, kKernel), jump(0x1030, 0x1040), jump(0x1200, 0x1300), jump(0x1400, 0x8000, kAborted),
                  jump(0x9000, 0x9010), jump(0xb000, 0xb010), jump(0x1700, 0)});
  CHECK(machine.branches() ==
        Counts{{{0x1030, 0x1040}, 1}, {{0x1070, 0x1080}, 1}, {{0x1090, 0x1100}, 1}, {{0x1200, 0x1300}, 1}});
  CHECK(machine.ranges() == Counts{{{0x1040, 0x1050}, 1}, {{0x1060, 0x1070}, 1}, {{0x1080, 0x1090}, 1}});
  CHECK(machine.totals.kept == 1);
  CHECK(dropped_branches_warning(machine.totals) ==
        "dropped from branch stacks: 1 aborted-transaction, 1 anonymous-code, 1 backward-range, 2 kernel-end, "
        "1 no-mapping, 1 split-range, 1 wrong-path, 1 zero-entry");

  machine.sample({jump(0x9000, 0x9010)}, CpuMode::User, AnonymousBranches::Keep);
  CHECK(machine.branches() == Counts{{{0x9000, 0x9010}, 1}});
  CHECK_FALSE(dropped_branches_warning(machine.totals));
}

TEST_CASE("a doubled newest entry is told from a loop of one branch") {
  const auto kept_of = [](BranchEntry newest, std::size_t copies, std::size_t depth) {
    Stack stack(copies, newest);
    for (std::uint64_t at = 0x7000; stack.size() < depth; at -= 0x10) stack.push_back(jump(at, at + 8, kOneCycle));
    StackMachine machine;
    machine.sample(stack);
    const std::uint64_t kept = machine.branches()[{raw(newest.from), raw(newest.to)}];
    CHECK(kept + machine.totals.dropped_branches["doubled-newest"] == copies);
    return kept;
  };
  CHECK(kept_of(jump(0x1000, 0x1040), 2, 16) == 1);
  CHECK(kept_of(jump(0x5000, 0x1000), 2, 16) == 1);
  CHECK(kept_of(jump(0x1040, 0x1000, kOneCycle), 2, 32) == 1);
  CHECK(kept_of(jump(0x1040, 0x1000, kOneCycle), 3, 32) == 3);
  CHECK(kept_of(jump(0x1040, 0x1000, kOneCycle), 2, 16) == 2);
  CHECK(kept_of(jump(0x1040, 0x1000), 2, 32) == 2);
}

TEST_CASE("a sample taken in the kernel keeps its user branches, and one taken in a guest its time alone") {
  StackMachine machine;
  machine.sample({jump(kKernel, kKernel + 8), jump(0x1000, 0x1020)}, CpuMode::Kernel);
  CHECK(machine.branches() == Counts{{{0x1000, 0x1020}, 1}});
  CHECK(machine.rows.ticks.size() == 1);
  CHECK(machine.totals == CollectionTotals{.kept = 1, .dropped_branches = {{"kernel-end", 1}}});

  machine.sample({jump(0x1000, 0x1020)}, CpuMode::GuestUser);
  CHECK(machine.branches().empty());
  CHECK(machine.rows.ticks.size() == 1);
  CHECK(machine.totals == CollectionTotals{.kept = 1});
}

TEST_CASE("only stacks of all taken branches are counts") {
  CHECK_FALSE(unusable_stack_reason(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_COND));
  CHECK_FALSE(unusable_stack_reason(0));
  CHECK(unusable_stack_reason(PERF_SAMPLE_BRANCH_ANY_CALL) == "filtered-stack");
}

TEST_CASE("every entry of any stack is either kept or counted") {
  CHECK(rc::check([] {
    const auto address = rc::gen::element<std::uint64_t>(0, 0x1000, 0x1010, 0x5000, 0x8000, 0x9000, 0xb000, kKernel);
    const auto flags = rc::gen::element<std::uint64_t>(0, kOneCycle, kAborted, kWrongPath);
    Stack stack(*rc::gen::inRange<std::size_t>(0, 33));
    for (BranchEntry& entry : stack) entry = jump(*address, *address, *flags);
    StackMachine machine;
    machine.sample(stack);
    std::uint64_t seen = 0;
    double weight = 0;
    for (const BranchRow& row : machine.rows.branches) {
      seen += row.tally.count;
      weight += row.tally.weight;
    }
    for (const auto& [reason, count] : machine.totals.dropped_branches) seen += reason.ends_with("-range") ? 0 : count;
    RC_ASSERT(seen == stack.size());
    RC_ASSERT(weight < 600.001);
  }));
}

}  // namespace
}  // namespace cfgprof::test
