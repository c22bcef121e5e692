#include "base/process/subprocess.h"
#include "fakes/pmu_machine.h"
#include "support/check.h"
#include "support/paths.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;

// A model that libpfm4 does not know is to it a CPU with Intel's architectural events alone.
constexpr const char* kUnknown = "ix86arch";

/// The period's unit, whether mispredictions are reported, and type:config on CPUs 0 and 1; or an error.
std::string attrs_on(const FakeCpu& cpu, const std::string& libpfm_model, const std::string& event = "",
                     const std::string& source = "hardware") {
  PmuMachine machine;
  machine.install(cpu);
  const std::string forced = libpfm_model.empty() ? "--" : "LIBPFM_FORCE_PMU=" + libpfm_model;
  const ProgramOutput output =
      must(run_program({"env", forced, build_path("tests/collect/print_attrs"), machine.root.path(), source, event}));
  REQUIRE(output.status == 0);
  return output.out;
}

TEST_CASE("Intel CPUs that libpfm4 knows sample taken branches") {
  const std::map<std::string, unsigned> models{{"snb", 0x2a}, {"ivb_ep", 0x3e}, {"hsw_ep", 0x3f}, {"bdw_ep", 0x4f},
                                               {"skl", 0x5e}, {"skx", 0x55},    {"icx", 0x6a},    {"spr", 0x8f}};
  for (const auto& [name, model] : models) {
    CAPTURE(name);
    CHECK(attrs_on(intel(model), name) == "taken-branches +misses 4:20c4 4:20c4");
  }
  CHECK(attrs_on(intel(0x5c), "glm") == "taken-branches +misses 4:80c4 4:80c4");
}

TEST_CASE("newer Intel CPUs have the code of their kind of core") {
  CHECK(attrs_on(intel(0xad), kUnknown) == "taken-branches +misses 4:20c4 4:20c4");  // Granite Rapids
  CHECK(attrs_on(intel(0xaf), kUnknown) == "taken-branches +misses 4:c0c4 4:c0c4");  // Sierra Forest
  CHECK(attrs_on(intel(0xdd), kUnknown) == "taken-branches +misses 4:fbc4 4:fbc4");  // Clearwater Forest
}

TEST_CASE("a hybrid Intel CPU has an event for each PMU") {
  for (const unsigned model : {0x97, 0xb7, 0xaa, 0xbd, 0xc6}) {
    CAPTURE(model);
    CHECK(attrs_on(hybrid_intel(model), kUnknown) == "taken-branches +misses 4:20c4 10:c0c4");
  }
  CHECK(attrs_on(hybrid_intel(0xcc), kUnknown) == "taken-branches +misses 4:fbc4 10:fbc4");
  CHECK(attrs_on(hybrid_intel(0x97), kUnknown, "", "counter") == "branches 0:400000004 0:a00000004");
}

TEST_CASE("an unknown CPU samples cycles, since a guessed code might count anything") {
  CHECK(attrs_on(intel(0xfe), kUnknown) == "cycles +misses 0:0 0:0");
  CHECK(attrs_on(hybrid_intel(0xfe), "spr") == "cycles +misses 0:400000000 0:a00000000");
}

TEST_CASE("AMD CPUs sample taken branches, and BRS reports no mispredictions") {
  CHECK(attrs_on(amd(0x19, 0x01), "amd64_fam19h_zen3") == "taken-branches 4:c4 4:c4");
  CHECK(attrs_on(amd(0x19, 0x30), kUnknown) == "taken-branches 4:c4 4:c4");
  CHECK(attrs_on(amd(0x19, 0x11), "amd64_fam19h_zen4") == "taken-branches +misses 4:c4 4:c4");
  CHECK(attrs_on(amd(0x1a, 0x02), kUnknown) == "taken-branches +misses 4:c4 4:c4");
}

TEST_CASE("an Arm CPU samples taken branches if all its cores count them") {
  const FakePmu big{.name = "armv9_big", .type = 8, .cpus = "0", .named_event = "pc_write_retired"};
  FakePmu little{.name = "armv9_little", .type = 9, .cpus = "1", .named_event = "pc_write_retired"};
  CHECK(attrs_on(arm({big, little}), kUnknown) == "taken-branches +misses 8:c 9:c");
  little.named_event = "br_retired";
  CHECK(attrs_on(arm({big, little}), kUnknown) == "cycles +misses 0:0 0:0");
}

TEST_CASE("an Arm CPU with no branch records counts branches if all its cores can, and else instructions") {
  FakePmu big{.name = "armv9_big", .type = 8, .cpus = "0", .named_event = "pc_write_retired"};
  const FakePmu little{.name = "armv9_little", .type = 9, .cpus = "1", .named_event = "br_retired"};
  CHECK(attrs_on(arm({big, little}), kUnknown, "", "counter") == "instructions 0:1 0:1");
  big.named_event = "br_retired";
  CHECK(attrs_on(arm({big, little}), kUnknown, "", "counter") == "branches 8:21 9:21");
  CHECK(attrs_on(arm({big, little}), "", "r08", "counter") == "instructions 8:8 9:8");
  CHECK(attrs_on(arm({big, little}), "", "branches", "counter") == "events 0:4 0:4");
}

TEST_CASE("--event takes libpfm4's names, perf's spellings and raw codes") {
  CHECK(attrs_on(intel(0x55), "skx", "BR_INST_RETIRED:NEAR_CALL") == "events +misses 4:2c4 4:2c4");
  CHECK(attrs_on(intel(0x55), "skx", "br_inst_retired.near_taken:u") == "taken-branches +misses 4:20c4 4:20c4");
  CHECK(attrs_on(hybrid_intel(0x97), kUnknown, "br_inst_retired.near_taken") ==
        "taken-branches +misses 4:20c4 10:c0c4");
  CHECK(attrs_on(intel(0xad), "", "Cycles") == "cycles +misses 0:0 0:0");
  CHECK(attrs_on(intel(0xad), "", "instructions:u", "counter") == "instructions 0:1 0:1");
  CHECK(attrs_on(intel(0xad), "", "r20c4") == "taken-branches +misses 4:20c4 4:20c4");
  CHECK(attrs_on(hybrid_intel(0x97), "", "r00c4") == "events +misses 4:c4 10:c4");
}

TEST_CASE("an event that would not be sampled as it is named is refused") {
  CHECK_THAT(attrs_on(intel(0xad), "", "cylces"), Contains("'cylces'") && Contains("such as cycles"));
  CHECK_THAT(attrs_on(intel(0xad), "", "cpu-clock"), Contains("not counted by the CPU's cores"));
  CHECK_THAT(attrs_on(intel(0xad), "", "cycles:k"), Contains("only user mode"));
  CHECK_THAT(attrs_on(hybrid_intel(0x97), "spr", "BR_INST_RETIRED:NEAR_CALL"), Contains("each kind of core"));
}

}  // namespace
}  // namespace cfgprof::test
