// Which kernels may run the BPF program.

#include "collect/lookahead/kernel_safety.h"

#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("kernels with a known bug are refused, with the release that fixes it") {
  const auto [release, version, remedy] = GENERATE(table<std::string, std::string, std::string>({
      {"5.15.0-91-generic", "#101-Ubuntu SMP", "6.1.36"},
      {"5.18.19", "", "6.1.36"},
      {"5.19", "", "6.1.36"},
      {"6.1.35+", "", "6.1.36"},
      {"6.1.36", "", ""},
      {"6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)", "6.1.36"},
      {"6.1.0-28-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.119-1 (2024-11-22)", ""},
      {"6.2.0-39-generic", "#40 SMP Debian 12.2.0", "6.4.0"},
      {"6.3.13", "", "6.4.0"},
      {"6.4.0-rc1", "", ""},
      {"6.17.7", "", ""},
      {"6.17.8+deb14-amd64", "#1 SMP Debian 6.17.8-1", "6.18.6"},
      {"6.18.5", "", "6.18.6"},
      {"6.18.6", "", ""},
      {"7.0", "", ""},
      {"", "", "6.1.36"},
  }));
  CAPTURE(release, version);
  const Result<> verdict = check_kernel_is_safe(release, version);
  if (remedy.empty()) {
    CHECK(verdict.has_value());
  } else {
    CHECK_THAT(error_of(verdict), Catch::Contains("Upgrade to " + remedy));
  }
}

TEST_CASE("Ubuntu's kernels are judged by the stable release that they carry") {
  CHECK(check_kernel_is_safe("6.17.0-6-generic", "#6-Ubuntu SMP", "Ubuntu 6.17.0-6.6-generic 6.17.1\n").has_value());
  CHECK_FALSE(check_kernel_is_safe("6.17.0-14-generic", "#14-Ubuntu SMP", "Ubuntu 6.17.0-14.14-generic 6.17.9\n"));
}

TEST_CASE("a real-time kernel is refused") {
  CHECK_THAT(error_of(check_kernel_is_safe("6.1.0-28-rt-amd64", "#1 SMP PREEMPT_RT Debian 6.1.119-1 (2024-11-22)")),
             Catch::Contains("real-time"));
}

}  // namespace
}  // namespace cfgprof::test
