#include <sys/stat.h>

#include "fakes/fake_machine.h"
#include "support/captured_log.h"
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

TEST_CASE_METHOD(CgroupMachine, "every cgroup is found whose processes ended before their samples were read") {
  const auto session = must(start());
  for (const char* name : {"a.service", "b.service", "c.service"}) tick(make_cgroup(name));
  session->finish();
  CHECK(units() == NamedCounts{{"a.service", 1}, {"b.service", 1}, {"c.service", 1}});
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

struct Node : CgroupMachine {
  static constexpr const char* kUid = "0f6b1c52-7d1e-4a0b-9c3d-2e5f8a7b6c41";

  Node() {
    options.labels = {{"host", "node-1"}};
    options.flush_interval = std::chrono::hours(1);
    root.write("proc/42/cgroup", fmt::format("0::/kubepods/pod{}/{}\n", kUid, id));
  }
  void add_pod_folder() const { root.write(fmt::format("var/log/pods/shop_api-0_{}/server/0.log", kUid), ""); }
  void add_container_link() const { root.write(fmt::format("var/log/containers/api-0_shop_server-{}.log", id), ""); }
  [[nodiscard]] std::map<Labels, std::uint64_t> counts() const {
    std::map<Labels, std::uint64_t> counts;
    for (const CollectedBatch& each : sink.batches) {
      for (const EvidenceGroup& group : each.batch.evidence.groups)
        counts[group.labels] += group.ticks.at(0).tally.count;
    }
    return counts;
  }

  const std::string id = std::string(64, 'c');
  const std::uint64_t cgroup = make_cgroup(fmt::format("kubepods/pod{}/{}", kUid, id));
  Labels named{{"host", "node-1"},  {"command", "app"}, {"namespace", "shop"},
               {"workload", "api"}, {"pod", "api-0"},   {"container", "server"}};
};

TEST_CASE_METHOD(Node, "a container's first samples get the name that appears after them") {
  add_pod_folder();
  const auto session = must(start());
  tick(cgroup);
  session->step();
  add_container_link();
  tick(cgroup);
  session->finish();
  CHECK(counts() == std::map<Labels, std::uint64_t>{{named, 2}});
}

TEST_CASE_METHOD(Node, "a pause container has its pod's names, and none of its own") {
  add_pod_folder();
  const auto session = must(start());
  tick(cgroup);
  session->finish();
  named.erase("container");
  CHECK(counts() == std::map<Labels, std::uint64_t>{{named, 1}});
}

TEST_CASE_METHOD(Node, "without the kubelet's folders a pod keeps its ids, and the log says so once") {
  const CapturedLog log;
  const auto session = must(start());
  for (int round = 0; round < 2; ++round) {
    tick(cgroup);
    session->step();
  }
  session->finish();
  const Labels ids{{"host", "node-1"}, {"command", "app"}, {"pod", kUid}, {"container", "cccccccccccc"}};
  CHECK(counts() == std::map<Labels, std::uint64_t>{{ids, 2}});
  CHECK_THAT(log.text(), Catch::Contains("mount the node's"));
  CHECK(log.text().find("have no names") == log.text().rfind("have no names"));
}

TEST_CASE_METHOD(Node, "no sample slips past a rule while its names are missing") {
  const std::string excluded = GENERATE("server", "another");
  options.rules.exclude.containers = {excluded};
  const auto session = must(start());
  tick(cgroup);
  session->step();
  add_pod_folder();
  tick(cgroup);
  session->step();
  add_container_link();
  tick(cgroup);
  session->finish();
  if (excluded == "server") {
    CHECK(sink.totals.dropped == NamedCounts{{"unnamed-pod", 2}, {"excluded", 1}});
    CHECK(counts().empty());
  } else {
    CHECK(sink.totals.dropped == NamedCounts{{"unnamed-pod", 2}});
    CHECK(counts() == std::map<Labels, std::uint64_t>{{named, 1}});
  }
}

}  // namespace
}  // namespace cfgprof::test
