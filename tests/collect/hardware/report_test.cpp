#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <nlohmann/json.hpp>

#include "collect/session/collector.h"
#include "collect/session/source_trial.h"
#include "fakes/pmu_machine.h"
#include "ingest/record/store_sink.h"
#include "output/text/tables.h"
#include "query/catalogue/catalogue.h"
#include "query/catalogue/database.h"
#include "support/check.h"
#include "support/paths.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Json = nlohmann::json;

constexpr double kRounds = 2e9;

/// programs/loop.s, and a database to record it in.
struct Loop {
  Loop() {
    output_of({"gcc", "-nostdlib", "-static", "-Wl,--build-id,-z,separate-code,-Ttext-segment=0x400000", "-o", program,
               source_path("tests/collect/hardware/programs/loop.s")});
    std::istringstream symbols(output_of({"nm", "--portability", program}));
    for (std::string name, type, address, rest; symbols >> name >> type >> address && std::getline(symbols, rest);) {
      labels[name] = RuntimeAddress{std::stoull(address, nullptr, 16)};
    }
  }

  [[nodiscard]] std::string maps() const {
    struct stat status{};
    REQUIRE(::stat(program.c_str(), &status) == 0);
    return fmt::format("401000-402000 r-xp 1000 {:x}:{:x} {} {}\n", major(status.st_dev), minor(status.st_dev),
                       status.st_ino, program);
  }

  /// The loop's taken branches repeat after seven.
  [[nodiscard]] Sample sample_after(int taken, int depth) const {
    Sample sample{.context = {.pid = FakeMachine::kPid}};
    for (int age = 0; age < depth; ++age) {
      const int phase = (taken + (7 * depth) - age) % 7;
      const bool skips = phase < 6 && phase % 2 == 0;
      sample.branches.push_back({labels.at(skips ? "skip" : "back"), labels.at(skips ? "join" : "head"), 0});
    }
    sample.ip = sample.branches.front().to;
    return sample;
  }

  [[nodiscard]] Json report() const {
    return Json::parse(output_of({build_path("cfgprof"), "report", "spin", "--db", database, "--format", "json"}));
  }

  /// Ends the recording, and returns what it stored of the program. The report must show it.
  EvidenceGroup stored_rows(SourceKind source) {
    REQUIRE(store.finish().samples_stored);
    CHECK(report().at("sources") == Json::array({name_of(source)}));
    const Catalogue catalogue = must(Catalogue::open({.database = database, .binary = program}));
    return must(catalogue.evidence(*must(catalogue.only_sampled_build()), EvidenceDetail::Everything)).groups.at(0);
  }

  [[nodiscard]] BranchRow branch_at(const EvidenceGroup& rows, const std::string& label) const {
    const FileOffset offset{raw(labels.at(label)) - 0x400000};
    const auto found = std::ranges::find(rows.branches, offset, [](const BranchRow& row) { return row.from.offset; });
    REQUIRE(found != rows.branches.end());
    return *found;
  }

  void check_weights(const EvidenceGroup& rows, double tolerance) const {
    if (rows.source.kind == SourceKind::Counter) {
      double branches = 0;
      for (const TickRow& tick : rows.ticks) branches += tick.tally.weight;
      CHECK(branches == Approx(2 * kRounds).epsilon(tolerance));
      return;
    }
    const double rounds = branch_at(rows, "back").tally.weight;
    CHECK(branch_at(rows, "skip").tally.weight == Approx(0.75 * rounds).epsilon(tolerance));
    if (rows.source.unit == PeriodUnit::TakenBranches) CHECK(rounds == Approx(kRounds).epsilon(tolerance));
  }

  /// Of a report's blocks or edges, the first that has this label's address in `field`.
  [[nodiscard]] Json find(const Json& list, const std::string& field, const std::string& label) const {
    const std::string address = fmt::format("{:#x}", raw(labels.at(label)));
    const auto found = std::ranges::find_if(list, [&](const Json& each) { return each.at(field) == address; });
    REQUIRE(found != list.end());
    return *found;
  }

  void check_counts(const Json& profile, double tolerance) const {
    CHECK(profile.at("counts") == "absolute");
    const Json head = find(profile.at("functions").at(0).at("blocks"), "start", "head");
    CHECK(head.at("count").get<double>() == Approx(kRounds).epsilon(tolerance));
  }

  TempDir folder;
  std::string program = folder / "loop";
  std::string database = folder / "loop.db";
  std::map<std::string, RuntimeAddress> labels;
  StoreSink store{database,
                  must(SqliteWriter::open(database)),
                  {.writer = {.run = {"run", "record", "here"}}, .analyser = build_path("cfgprof")}};
};

struct FakeLoop : Loop {
  std::unique_ptr<Session> start(const FakeCpu& cpu) {
    machine.install(cpu);
    machine.add_thread(FakeMachine::kPid, FakeMachine::kPid, maps());
    Scope scope = must(Scope::of(machine.host.system, {FakeMachine::kPid}, {}));
    machine.options.stacks = false;  // the fake kernel has no stacks, and takes no BPF program
    return must(Session::start(machine.host, machine.options, std::move(scope), store));
  }

  PmuMachine machine;
};

TEST_CASE_METHOD(FakeLoop, "branch records from a fake kernel give the program's true counts") {
  const bool has_brs = GENERATE(false, true);
  const auto session = start(has_brs ? amd(0x19, 0x01) : hybrid_intel(0x97));
  for (int taken = 0; taken < 280; ++taken) {
    machine.kernel.sampler(taken % 2).emit_sample(sample_after(taken, has_brs ? 16 : 32));
  }
  machine.run(2s, static_cast<std::uint64_t>(kRounds * 7 / 4), 0.5);
  session->finish();

  const EvidenceGroup rows = stored_rows(SourceKind::Hardware);
  CHECK(rows.source.unit == PeriodUnit::TakenBranches);
  CHECK(rows.source.reports_mispredictions == !has_brs);
  check_weights(rows, 0.02);

  const Json profile = report();
  check_counts(profile, 0.03);
  const Json edges = profile.at("functions").at(0).at("edges");
  CHECK(find(edges, "to", "rare").at("origin") == "measured");
  CHECK(find(edges, "to", "rare").at("probability").get<double>() == Approx(0.25).margin(0.01));
  CHECK(find(edges, "from", "skip").contains("misprediction_rate") == !has_brs);
}

TEST_CASE_METHOD(FakeLoop, "after hardware stays silent, the counter gives the counts and the status says why") {
  const auto session = start(intel(0xad));
  machine.run(2s, 0);
  session->step();
  // Each interrupt comes right after its branch.
  for (int round = 0; round < 200; ++round) {
    for (const char* label : {round % 4 == 3 ? "rare" : "join", "head"}) {
      machine.kernel.sampler().emit_sample({.context = {.pid = FakeMachine::kPid}, .ip = labels.at(label)});
    }
  }
  machine.run(2s, static_cast<std::uint64_t>(kRounds * 2));
  session->finish();

  check_weights(stored_rows(SourceKind::Counter), 0.001);
  check_counts(report(), 0.15);
  CHECK_THAT(
      status_text({.database = must(must(open_database(database))->summary())}),
      Contains("hardware          unavailable: it opened, but gave no sample") && Contains("counter           used"));
}

TEST_CASE_METHOD(Loop, "this machine's own hardware gives the program's true counts") {
  const SourceKind source = GENERATE(SourceKind::Hardware, SourceKind::Counter);
  const Host host = Host::real();
  const std::vector<SourceVerdict> verdicts = probe_sources(host);
  const SourceVerdict& verdict = *std::ranges::find(verdicts, source, &SourceVerdict::kind);
  SKIP_UNLESS(verdict.usable, Hardware, fmt::format("{}: {}", name_of(source), verdict.reason));
  CHECK(must(collect(host, {.source = source, .overhead = 0.1, .command = {program}}, store)) == 0);
  check_weights(stored_rows(source), 0.1);
}

}  // namespace
}  // namespace cfgprof::test
