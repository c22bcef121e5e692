#include "collect/kubernetes/pod_labels.h"

#include <fmt/format.h>

#include <set>

#include "support/check.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

struct ChurningNode {
  Labels label(const std::string& name_space, const std::string& workload, const std::string& pod,
               Nanoseconds age = 0s) {
    return labels.of({.pods = {"uid"},
                      .names = PodNames{.name_space = name_space,
                                        .pod = pod,
                                        .workload = workload,
                                        .container = "main",
                                        .started = now - age}},
                     now);
  }
  void fill_quota() {
    for (std::size_t pod = 0; pod < PodLabels::kPods.per_scope; ++pod) label("ci", "job", std::to_string(pod));
  }

  PodLabels labels;
  Timestamp now{1000h};
};

TEST_CASE_METHOD(ChurningNode, "past its quota a workload's pods share one label, and others are unaffected") {
  fill_quota();
  CHECK(label("ci", "job", "late") ==
        Labels{{"namespace", "ci"}, {"workload", "job"}, {"pod", "[other]"}, {"container", "main"}});
  CHECK(label("ci", "job", "0").at("pod") == "0");
  CHECK(label("ci", "api", "late").at("pod") == "late");
  CHECK(label("ci", "job", "late", PodLabels::kSettledAge).at("pod") == "late");
}

TEST_CASE_METHOD(ChurningNode, "a name that has gone unused for a day makes room") {
  fill_quota();
  now += 23h;
  CHECK(label("ci", "job", "0").at("pod") == "0");
  CHECK(label("ci", "job", "late").at("pod") == "[other]");
  now += 2h;
  for (std::size_t pod = 1; pod < PodLabels::kPods.per_scope; ++pod) {
    CHECK(label("ci", "job", fmt::format("new-{}", pod)).at("pod") != "[other]");
  }
  CHECK(label("ci", "job", "late").at("pod") == "[other]");
}

TEST_CASE_METHOD(ChurningNode, "a workload that has run for days keeps its name when its pods are replaced") {
  for (int hour = 0; hour < 50; ++hour, now += 1h) {
    label("shop", "api", "old", hour * 1h);
    for (int job = 0; job < 200; ++job) label("shop", fmt::format("job-{}-{}", hour, job), "pod");
  }
  CHECK(label("shop", "api", "new").at("workload") == "api");
}

TEST_CASE_METHOD(ChurningNode, "short-lived pods make few sets of labels, whichever of their names are unique") {
  const auto [namespaces, workloads, most] = GENERATE(table<int, int, std::size_t>(
      {{1, 1, 17}, {1, 100, 356}, {1, 10'000, 129}, {7, 10'000, 519}, {10'000, 1, 257}, {1000, 1001, 1025}}));
  std::set<Labels> sets;
  for (int pod = 0; pod < 10'000; ++pod) {
    now += 5s;
    sets.insert(label(std::to_string(pod % namespaces), std::to_string(pod % workloads), std::to_string(pod)));
  }
  CHECK(sets.size() <= most);
}

TEST_CASE_METHOD(ChurningNode, "pods without names are limited too") {
  std::set<Labels> sets;
  for (int pod = 0; pod < 10'000; ++pod) {
    sets.insert(labels.of(Placement::of(fmt::format("/kubepods/pod{0:032}/{0:064}", pod)), now));
  }
  CHECK(sets.size() == PodLabels::kPods.in_all + 1);
}

}  // namespace
}  // namespace cfgprof::test
