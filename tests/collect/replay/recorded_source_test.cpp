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

TEST_CASE("Arm's recorded events have the units that its live ones have") {
  const auto unit_of = [](const std::string& name, std::uint32_t type, std::uint64_t config) {
    return plain_source_of({.attr = {.type = type, .config = config}, .name = name}, "0x00000000410fd0c0").unit;
  };
  CHECK(unit_of("branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS) == PeriodUnit::OtherEvents);
  CHECK(unit_of("inst_retired", 8, 0x08) == PeriodUnit::Instructions);
  CHECK(unit_of("armv8_pmuv3_0/event=0x21/", 8, 0x21) == PeriodUnit::Branches);
  CHECK(unit_of("arm_spe_0//", 9, 0x21) == PeriodUnit::OtherEvents);
}

}  // namespace
}  // namespace cfgprof::test
