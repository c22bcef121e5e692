#include "collect/session/short_threads.h"

#include "base/log.h"
#include "collect/perf/attr.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kManyEndedThreads = 8;
constexpr int kToleratedLossInverse = 10;  // a tenth of the time
constexpr int kPeriodsRemembered = 100;

}  // namespace

bool ShortThreadWatch::check(const Usage& usage, Nanoseconds period, Scope& scope, const CpuRings& rings) {
  // Where kernel mode is not sampled, nor can a cgroup be, and missing samples would prove nothing.
  if (has_tried_ || !scope.has_processes() || !scope.names_only_processes() || !rings.samples_kernel()) return false;
  recent_.target_cpu += usage.target_cpu;
  recent_.sampled_cpu += usage.sampled_cpu;
  recent_.lost_countdowns += usage.lost_countdowns;
  const Nanoseconds tolerated = (recent_.target_cpu / kToleratedLossInverse) + (2 * period);
  if (recent_.lost_countdowns < kManyEndedThreads || recent_.target_cpu - recent_.sampled_cpu <= tolerated) {
    if (recent_.target_cpu > kPeriodsRemembered * period) recent_ = {};
    return false;
  }
  has_tried_ = true;
  const Result<> gathered = scope.gather([&](EventTarget cgroup) -> Result<> {
    RETURN_IF_ERROR(rings.open_event(idle_attr(), cgroup, rings.cpus().front()));
    return {};
  });
  if (!gathered) {
    log_warning("threads end too soon to be sampled, and their time is counted as [unsampled]: " +
                gathered.error().message);
  }
  return gathered.has_value();
}

}  // namespace cfgprof
