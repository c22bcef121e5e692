#include "collect/process/process_rules.h"

#include "support/check.h"

namespace cfgprof::test {
namespace {

std::string container_id() { return "3f4a9c1b7d20" + std::string(52, 'e'); }
constexpr const char* kPod = "0f6b1c52-7d1e-4a0b-9c3d-2e5f8a7b6c41";
constexpr const char* kPodSlice = "kubepods-burstable-pod0f6b1c52_7d1e_4a0b_9c3d_2e5f8a7b6c41.slice";

Labels labels_of(const std::string& path) {
  return Placement::of(fmt::format(fmt::runtime(path), container_id())).labels;
}

TEST_CASE("a cgroup's path names its unit, container and pod") {
  CHECK(labels_of("/").empty());
  CHECK(labels_of("/system.slice/podman.service/worker") == Labels{{"unit", "podman.service"}});
  CHECK(labels_of("/user.slice/user@1000.service/app.slice/a.scope") == Labels{{"unit", "a.scope"}});
  CHECK(labels_of("/lxc.payload.web/system.slice/cron.service") == Labels{{"container", "web"}});
  CHECK_FALSE(labels_of("/machine.slice/libpod-conmon-{}.scope").contains("container"));
  for (const char* path : {"/docker/{}", "/system.slice/docker-{}.scope", "/machine.slice/libpod-{}.scope/container"}) {
    CHECK(labels_of(path) == Labels{{"container", "3f4a9c1b7d20"}});
  }
  const Labels in_pod{{"container", "3f4a9c1b7d20"}, {"pod", kPod}};
  CHECK(labels_of(fmt::format("/kubepods/burstable/pod{}/{{}}", kPod)) == in_pod);
  CHECK(labels_of(fmt::format("/kubepods.slice/{}/crio-{{}}.scope", kPodSlice)) == in_pod);
  CHECK(labels_of(fmt::format("/system.slice/{}:cri-containerd:{{}}", kPodSlice)) == in_pod);
}

TEST_CASE("patterns match names as people write them") {
  const Placement place = Placement::of(fmt::format("/a.slice/b\\x2dc.service/pod{}/{}", kPod, container_id()));
  const auto matches = [&](const ProcessPatterns& patterns) { return patterns.match(place, "a-very-long-nam"); };
  for (const char* unit : {"a.slice", "b\\x2dc.service", "b\\x2dc", "b\\x2d*"}) CHECK(matches({.units = {unit}}));
  for (const char* path : {"/", "/a.slice", "/a.slice/", "/*/b*.service"}) CHECK(matches({.cgroups = {path}}));
  for (const char* name : {"a-very-long-name-indeed", "a-*"}) CHECK(matches({.commands = {"other", name}}));
  CHECK(matches({.containers = {container_id()}}));
  CHECK(matches({.pods = {"*"}}));
  CHECK_FALSE(matches({.units = {"a", "b"}, .containers = {"4*"}, .cgroups = {"/a"}, .commands = {"a-very"}}));
  CHECK_FALSE(ProcessPatterns{.containers = {"*"}, .pods = {"*"}}.match(Placement::of("/a.service"), "a"));
}

bool admits(const ProcessRules& rules, const Placement& place, const std::string& command) {
  return rules.judge(place, command) == Admission::Admitted;
}

TEST_CASE("exclusion wins, and holds for what cannot be identified") {
  const Placement web = Placement::of("/web.service");
  const ProcessRules rules{.include = {.units = {"web"}}, .exclude = {.commands = {"gpg"}}};
  CHECK(admits(rules, web, "nginx"));
  CHECK_FALSE(admits(rules, web, "gpg"));
  CHECK_FALSE(admits(rules, web, ""));
  CHECK_FALSE(admits(rules, Placement::of("/other.service"), "nginx"));
  CHECK_FALSE(admits(ProcessRules{.exclude = {.units = {"vault"}}}, {}, "nginx"));
  CHECK(admits(ProcessRules{.exclude = {.commands = {"gpg"}}}, {}, "nginx"));
}

Placement place_in_pod() { return Placement::of(fmt::format("/kubepods/pod{}/{}", kPod, container_id())); }

TEST_CASE("a pod is matched by its names, and still by its ids") {
  Placement place = place_in_pod();
  place.names = {.name_space = "shop", .pod = "api-7d9c5b6f4-x2x9k", .workload = "api", .container = "server"};
  const auto matches = [&](const ProcessPatterns& patterns) { return patterns.match(place, "a"); };
  for (const char* pod : {kPod, "0f6b*", "api-7d9c5b6f4-x2x9k", "api-*"}) CHECK(matches({.pods = {pod}}));
  for (const char* container : {"3f4a9c1b7d20", "server", "s*"}) CHECK(matches({.containers = {container}}));
  CHECK(matches({.namespaces = {"sh?p"}}));
  CHECK(matches({.workloads = {"api"}}));
  CHECK_FALSE(matches({.containers = {"api"}, .pods = {"api"}, .namespaces = {"api"}, .workloads = {"api-*", "ap"}}));
}

TEST_CASE("a workload's true name matches where the derived one differs") {
  Placement place = place_in_pod();
  place.names = {.pod = "proxy-https-x2x9k", .workload = "proxy"};
  CHECK(ProcessPatterns{.workloads = {"proxy-https"}}.match(place, "a"));
  CHECK(ProcessPatterns{.workloads = {"proxy-*"}}.match(place, "a"));
  place.names = {.pod = "api-4b5c7-x2x9k", .workload = "api-4b5c7"};
  CHECK(ProcessPatterns{.workloads = {"api"}}.match(place, "a"));
  place.names = {.pod = "api-db-x2x9k", .workload = "api-db"};
  CHECK_FALSE(ProcessPatterns{.workloads = {"api"}}.match(place, "a"));
  place.names = {.pod = "etcd-other-node", .workload = "etcd-other-node", .is_static = true};
  CHECK(ProcessPatterns{.workloads = {"etcd"}}.match(place, "a"));
  place.names = {.pod = "etcd-events-node", .workload = "etcd-events", .is_static = true};
  CHECK_FALSE(ProcessPatterns{.workloads = {"etcd"}}.match(place, "a"));
}

TEST_CASE("a missing name holds a process back only if a rule needs it") {
  using enum Admission;
  Placement place = place_in_pod();
  const auto excluding = [&](const ProcessPatterns& patterns) {
    return ProcessRules{.exclude = patterns}.judge(place, "a");
  };
  const std::string other_pod(32, 'a');
  CHECK(excluding({.pods = {kPod}, .namespaces = {"vault"}}) == Excluded);
  CHECK(excluding({.containers = {"aaaaaaaaaaaa"}, .pods = {other_pod}}) == Admitted);
  CHECK(excluding({.namespaces = {"vault"}}) == AwaitsName);
  CHECK(excluding({.workloads = {"vault"}}) == AwaitsName);
  CHECK(excluding({.pods = {"db-0"}}) == AwaitsName);  // which has only the letters of a UID
  CHECK(excluding({.containers = {"db"}}) == AwaitsName);
  CHECK(ProcessRules{.include = {.namespaces = {"shop"}}}.judge(place, "a") == AwaitsName);
  CHECK(admits({.exclude = {.containers = {"db"}, .namespaces = {"vault"}}}, Placement::of("/a.service"), "a"));

  place.names = {.name_space = "shop", .pod = "api-0", .workload = "api"};
  CHECK(excluding({.pods = {"db-0"}, .namespaces = {"vault"}}) == Admitted);
  CHECK(excluding({.containers = {"db"}}) == AwaitsName);
}

}  // namespace
}  // namespace cfgprof::test
