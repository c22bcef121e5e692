#include "collect/perf/optional_features.h"

#include <cerrno>
#include <cstdint>

namespace cfgprof {
namespace {

int open_on_any_kernel(perf_event_attr& attr, const std::function<int(perf_event_attr&)>& open) {
  int answer = open(attr);
  if (answer == -EINVAL && (attr.read_format & PERF_FORMAT_LOST) != 0) {
    attr.read_format &= ~std::uint64_t{PERF_FORMAT_LOST};  // unknown before Linux 6.0
    answer = open(attr);
  }
  if (answer == -EINVAL && (attr.sample_type & PERF_SAMPLE_CGROUP) != 0) {
    attr.sample_type &= ~std::uint64_t{PERF_SAMPLE_CGROUP};  // it takes Linux 5.7 and CONFIG_CGROUP_PERF
    answer = open(attr);
  }
  return answer;
}

}  // namespace

int open_without_refused_features(perf_event_attr& attr, const std::function<int(perf_event_attr&)>& open) {
  const perf_event_attr wanted = attr;
  const int answer = open_on_any_kernel(attr, open);
  if (wanted.exclude_guest == 0 || (answer != -EINVAL && answer != -EOPNOTSUPP)) return answer;
  // exclude_guest is dropped last, only where nothing else helps: on a PMU that cannot tell guests from the host.
  attr = wanted;
  attr.exclude_guest = 0;
  return open_on_any_kernel(attr, open);
}

}  // namespace cfgprof
