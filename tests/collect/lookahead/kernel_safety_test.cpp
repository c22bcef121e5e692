// Which kernels may run the BPF program.

#include "collect/lookahead/kernel_safety.h"

#include "support/check.h"

namespace cfgprof::test {
namespace {

/// Whether the kernel has hardened usercopy's look-up of the buffer.
enum class Lookup : std::uint8_t { No, Yes };

KernelBuild kernel(std::string release, std::string version = "", Lookup lookup = Lookup::Yes) {
  const std::string symbols = fmt::format("0 T copy_from_user_nofault\n0 {} find_vmap_area\n0 T __find_vmap_area\n",
                                          lookup == Lookup::Yes ? 'T' : 't');
  return {std::move(release), std::move(version), "", [symbols] { return Result<std::string>(symbols); }};
}

void check_remedy(const Result<>& verdict, const std::string& remedy) {
  if (remedy.empty()) {
    CHECK(verdict.has_value());
  } else {
    CHECK(error_of(verdict).find("Upgrade to " + remedy) != std::string::npos);
  }
}

TEST_CASE("kernels with a known bug are refused, with the release that fixes it") {
  const auto [release, version, remedy] = GENERATE(table<std::string, std::string, std::string>({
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
  check_remedy(check_kernel_is_safe(kernel(release, version)), remedy);
}

TEST_CASE("before 5.19, a kernel is refused if its vendor took the deadlock and is not known to have taken the fix") {
  const auto [release, lookup, remedy] = GENERATE(table<std::string, Lookup, std::string>({
      {"5.15.0-185-generic", Lookup::No, ""},
      {"5.18.19", Lookup::No, ""},
      {"5.19.0", Lookup::No, "6.1.36"},
      {"5.14.21-150500.55.7-default", Lookup::Yes, "6.1.36"},
      {"5.15.0-500.1.el9uek.x86_64", Lookup::Yes, "6.1.36"},
      {"5.14.0-500-generic", Lookup::Yes, "6.1.36"},
      {"5.14.0-284.30.1.el9_2.x86_64", Lookup::No, ""},
      {"5.14.0-325.el9.x86_64", Lookup::Yes, "5.14.0-362.24.1"},
      {"5.14.0-362.8.1.el9_3.x86_64", Lookup::Yes, "5.14.0-362.24.1"},
      {"5.14.0-362.18.1.el9_3.x86_64", Lookup::Yes, "5.14.0-362.24.1"},
      {"5.14.0-362.24.1.el9_3.x86_64", Lookup::Yes, ""},
      {"5.14.0-390.el9.x86_64", Lookup::Yes, "5.14.0-427"},
      {"5.14.0-427.13.1.el9_4.x86_64", Lookup::Yes, ""},
      {"5.14.0-570.el9.x86_64", Lookup::Yes, ""},
  }));
  CAPTURE(release);
  check_remedy(check_kernel_is_safe(kernel(release, "", lookup)), remedy);
}

TEST_CASE("a kernel whose symbols would tell is refused if they are hidden") {
  Result<std::string> symbols = GENERATE(Result<std::string>(""), Result<std::string>(fail("no such file")));
  const auto read = [&] { return symbols; };
  CHECK(error_of(check_kernel_is_safe({"5.15.0-185-generic", "", "", read})).starts_with("only /proc/kallsyms"));
  CHECK(check_kernel_is_safe({"5.14.0-427.13.1.el9_4.x86_64", "", "", read}).has_value());
}

TEST_CASE("a hardware event takes the fix even where there is no deadlock") {
  check_remedy(check_kernel_is_safe_in_nmi(kernel("5.15.0-185-generic", "", Lookup::No)), "6.1.36");
  check_remedy(check_kernel_is_safe_in_nmi(kernel("5.14.0-284.30.1.el9_2.x86_64", "", Lookup::No)), "5.14.0-362.24.1");
  check_remedy(check_kernel_is_safe_in_nmi(kernel("5.14.0-427.13.1.el9_4.x86_64")), "");
  check_remedy(check_kernel_is_safe_in_nmi(kernel("6.1.36")), "");
}

TEST_CASE("Ubuntu's kernels are judged by the stable release that they carry") {
  KernelBuild ubuntu = kernel("6.17.0-6-generic", "#6-Ubuntu SMP");
  ubuntu.signature = "Ubuntu 6.17.0-6.6-generic 6.17.1\n";
  check_remedy(check_kernel_is_safe(ubuntu), "");
  ubuntu.signature = "Ubuntu 6.17.0-14.14-generic 6.17.9\n";
  check_remedy(check_kernel_is_safe(ubuntu), "6.18.6");
}

TEST_CASE("a real-time kernel is refused") {
  const KernelBuild real_time = kernel("6.1.0-28-rt-amd64", "#1 SMP PREEMPT_RT Debian 6.1.119-1 (2024-11-22)");
  CHECK(error_of(check_kernel_is_safe(real_time)).starts_with("a real-time kernel"));
}

}  // namespace
}  // namespace cfgprof::test
