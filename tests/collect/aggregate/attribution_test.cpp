#include <sys/stat.h>

#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

struct CgroupMachine : FakeMachine {
  CgroupMachine() {
    root.write("proc/self/cgroup", "0::/\n");
    root.write("proc/self/mountinfo", fmt::format("1 0 0:1 / {} rw - cgroup2 cgroup2 rw\n", root / "cgroup"));
    root.write("proc/42/cgroup", "0::/web.service\n");
    options.labels_cgroups = true;
  }

  [[nodiscard]] std::uint64_t make_cgroup(const std::string& name) const {
    root.write("cgroup/" + name + "/cgroup.procs", "");
    struct stat status{};
    REQUIRE(::stat((root / ("cgroup/" + name)).c_str(), &status) == 0);
    return status.st_ino;
  }
  void tick(std::uint64_t cgroup) const {
    kernel.sampler().emit_sample({.context = {.pid = kPid, .tid = kPid}, .ip = kCode, .cgroup = cgroup});
  }
  [[nodiscard]] NamedCounts units() const {
    NamedCounts counts;
    for (const CollectedBatch& each : sink.batches) {
      for (const EvidenceGroup& group : each.batch.evidence.groups) {
        counts[group.labels.contains("unit") ? group.labels.at("unit") : "none"] += group.ticks.at(0).tally.count;
      }
    }
    return counts;
  }
};

TEST_CASE_METHOD(CgroupMachine, "a sample goes to the cgroup that it was taken in, though the process has left it") {
  const auto session = must(start());
  tick(make_cgroup("earlier.service"));
  tick(make_cgroup("web.service"));
  tick(0);  // from a kernel that does not say
  tick(1);  // since removed
  session->finish();
  CHECK(units() == NamedCounts{{"earlier.service", 1}, {"web.service", 2}, {"none", 1}});
}

TEST_CASE_METHOD(CgroupMachine, "under cgroup v1 the unit comes from systemd's hierarchy") {
  root.write("proc/42/cgroup", "3:cpu:/other\n1:name=systemd:/old.service\n0::/\n");
  const auto session = must(start());
  tick(0);
  session->finish();
  CHECK(units() == NamedCounts{{"old.service", 1}});
}

TEST_CASE_METHOD(CgroupMachine, "an excluded sample is counted, and its file is left alone") {
  options.rules.exclude.units = {"web"};
  const auto session = must(start());
  tick(make_cgroup("web.service"));
  session->finish();
  CHECK(sink.totals.dropped == NamedCounts{{"excluded", 1}});
  CHECK(sink.batches.back().files.empty());
}

}  // namespace
}  // namespace cfgprof::test
