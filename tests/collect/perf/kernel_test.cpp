#include "collect/perf/kernel.h"

#include <cerrno>

#include "collect/perf/attr.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("guests are counted only on a PMU that refuses to leave them out") {
  constexpr int kDescriptor = 7;
  const int refusal = GENERATE(EINVAL, EOPNOTSUPP);
  perf_event_attr attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 1);
  attr.exclude_guest = 1;
  const auto refuse_if = [&](const std::function<bool(const perf_event_attr&)>& is_refused, int error) {
    return open_without_refused_features(
        attr, [&](perf_event_attr& tried) { return is_refused(tried) ? -error : kDescriptor; });
  };
  SECTION("the PMU refuses") {
    CHECK(refuse_if([](const perf_event_attr& tried) { return tried.exclude_guest != 0; }, refusal) == kDescriptor);
    CHECK((attr.read_format & PERF_FORMAT_LOST) != 0);
    CHECK((attr.sample_type & PERF_SAMPLE_CGROUP) != 0);
  }
  SECTION("an old kernel refuses something else") {
    CHECK(refuse_if([](const perf_event_attr& tried) { return (tried.read_format & PERF_FORMAT_LOST) != 0; }, EINVAL) ==
          kDescriptor);
    CHECK(attr.exclude_guest == 1);
  }
  SECTION("the PMU is busy") {
    CHECK(refuse_if([](const perf_event_attr& tried) { return tried.exclude_guest != 0; }, EBUSY) == -EBUSY);
  }
}

}  // namespace
}  // namespace cfgprof::test
