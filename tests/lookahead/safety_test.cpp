// Which kernels may run the BPF program, and whose memory it may read.

#include <map>

#include "collect/read_permits.h"
#include "lookahead/kernel_safety.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

TEST_CASE("kernels with a known flaw are refused, with the release that mends it") {
  const auto [release, version, remedy] = GENERATE(table<std::string, std::string, std::string>({
      {"5.15.0-91-generic", "#101-Ubuntu SMP", "5.17.0"},
      {"5.17.0", "", ""},
      {"5.18.19", "", ""},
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
      {"", "", "5.17.0"},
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

std::string region(std::string_view name, std::string_view flags) {
  return fmt::format("7f00-7f01 r--s 00000000 00:05 9    {}\nSize:    4 kB\nVmFlags: {} \n", name, flags);
}

const std::string kPlain = region("/bin/app", "rd ex mr") + region("[vvar]", "rd mr pf io de dd");
const std::string kDevice = region("/dev/mem", "rd sh pf io");

TEST_CASE("device memory is told by its flags, the kernel's clock aside") {
  CHECK_FALSE(has_device_memory(""));
  CHECK_FALSE(has_device_memory(kPlain + region("[vvar_vclock]", "rd pf io")));
  CHECK_FALSE(has_device_memory(region("/home/a io pf", "rd mr")));
  CHECK(has_device_memory(kPlain + kDevice));
  CHECK(has_device_memory(kDevice + kPlain));
  CHECK(has_device_memory(kPlain + region("", "rd io") + kPlain));
  CHECK(has_device_memory(region("/dev/a [vvar]", "pf")));
  CHECK(has_device_memory("7f00-7f01 r--s 0 0:0 0\nVmFlags: io"));
}

struct Permits {
  static constexpr pid_t kParent = 42;
  static constexpr pid_t kChild = 43;

  void show(pid_t pid, const std::string& smaps, pid_t tid = 0) const {
    tid = tid == 0 ? pid : tid;
    root.write(fmt::format("proc/{}/task/{}/smaps", pid, tid), smaps);
    root.write(fmt::format("proc/{}/smaps", tid), smaps);
  }
  /// What the kernel has been told since this was last asked.
  std::string news() { return std::exchange(told, {}); }

  TempDir root;
  SystemFiles system{root / "proc", root / "sys"};
  std::string told;
  ReadPermits permits{
      system,
      {.set_permit = [this](pid_t pid, std::uint64_t time) { told += fmt::format("{}{}", time == 0 ? '-' : '+', pid); },
       .void_all = [this] { told += "void"; }}};
};

TEST_CASE_METHOD(Permits, "a process is checked once, through any thread that is left") {
  show(kParent, "");
  show(kParent, kPlain, 50);
  permits.on_tick(kParent, false);
  permits.on_tick(kParent, false);
  permits.next_round();
  permits.on_tick(kParent, true);
  CHECK(news() == "+42");
}

TEST_CASE_METHOD(Permits, "a process that cannot be checked is not read") {
  permits.on_tick(kParent, true);
  CHECK(news() == "-42");
}

TEST_CASE_METHOD(Permits, "a process with a device is checked again only rarely, or after an exec") {
  show(kParent, kDevice);
  permits.on_tick(kParent, false);
  CHECK(news() == "-42");
  show(kParent, kPlain);
  permits.next_round();
  permits.on_tick(kParent, false);
  CHECK(news().empty());
  SECTION("time passes") {
    for (int round = 0; round < 60; ++round) permits.next_round();
  }
  SECTION("exec") { permits.on_record(CommRecord{.pid = kParent, .is_exec = true}); }
  permits.on_tick(kParent, false);
  CHECK(news() == "+42");
}

TEST_CASE_METHOD(Permits, "a new mapping that might be a device withdraws the permit") {
  const std::string file = root.write("data", "");
  for (const char* path : {"//anon", "[stack]", "/dev/zero (deleted)", "/memfd:jit (deleted)", file.c_str()}) {
    permits.on_record(MapRecord{.pid = kParent, .path = path});
  }
  CHECK(news().empty());
  for (const char* path : {"/dev/null", "/proc/version", "/no/such/file", "anon_inode:[vfio-device]", ""}) {
    CAPTURE(path);
    permits.on_record(MapRecord{.pid = kParent, .path = path});
    CHECK(news() == "-42");
  }
  permits.on_record(MapRecord{.pid = kParent, .file = {.inode = 1}, .path = file});  // its namesake in a container
  CHECK(news() == "-42");
}

TEST_CASE_METHOD(Permits, "a child is as safe as its parent was") {
  const bool has_device = GENERATE(false, true);
  show(kParent, has_device ? kDevice : kPlain);
  permits.review(kParent);
  news();
  permits.on_record(ForkRecord{.pid = kChild, .tid = kChild, .parent_pid = kParent});
  permits.on_tick(kChild, true);
  CHECK(news() == (has_device ? "-43" : ""));
}

TEST_CASE_METHOD(Permits, "a process whose past was not seen is checked, though the kernel trusts it") {
  show(kChild, kDevice);
  SECTION("it has joined the cgroup") {}
  SECTION("so has its parent") { permits.on_record(ForkRecord{.pid = kChild, .tid = kChild, .parent_pid = kParent}); }
  SECTION("it has the id of one that ended") {
    permits.on_record(CommRecord{.pid = kChild, .is_exec = true});
    permits.on_record(ExitRecord{.pid = kChild, .tid = kChild});
  }
  permits.on_tick(kChild, true);
  CHECK(news() == "-43");
}

TEST_CASE_METHOD(Permits, "all permits are void once a mapping may have been missed") {
  permits.on_record(LostRecord{.count = 1, .samples_only = true});
  CHECK(news().empty());
  permits.on_record(LostRecord{.count = 1});
  CHECK(news() == "void");
}

}  // namespace
}  // namespace cfgprof::test
