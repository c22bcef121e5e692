#include "collect/replay/recorded_source.h"

#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("a recorded raw code counts taken branches only on the models where it does") {
  const auto counts_taken = [](std::string_view cpu_id, std::uint64_t config) {
    const RecordedEvent event{.attr = {.type = PERF_TYPE_RAW, .config = config}};
    return plain_source_of(event, cpu_id).unit == PeriodUnit::TakenBranches;
  };
  CHECK(counts_taken("GenuineIntel,6,85,4", 0x5320c4));
  CHECK(counts_taken("GenuineIntel,6,175,3", 0xc0c4));
  CHECK(counts_taken("GenuineIntel", 0x20c4));
  CHECK_FALSE(counts_taken("GenuineIntel,6,175,3", 0x20c4));
  CHECK_FALSE(counts_taken("GenuineIntel,6,85,4", 0xc0c4));
  CHECK_FALSE(counts_taken("AuthenticAMD,25,1,1", 0x20c4));
}

}  // namespace
}  // namespace cfgprof::test
