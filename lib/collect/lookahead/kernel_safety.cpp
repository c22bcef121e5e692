#include "collect/lookahead/kernel_safety.h"

#include <sys/utsname.h>

#include <array>
#include <charconv>
#include <span>

#include "base/files/file.h"

namespace cfgprof {
namespace {

using Version = std::array<int, 3>;

/// A bug in the Linux releases from `first` up to, but not including, `fixed`.
struct KernelBug {
  Version first;
  Version fixed;
  std::string_view effect;
};

constexpr KernelBug kClockBug{{6, 17, 8}, {6, 18, 6}, "can free a timer event that is still running (CVE-2026-23014)"};
constexpr std::array kKernelBugs = {
    KernelBug{{0, 0, 0}, {6, 1, 36}, "cannot let a BPF program read a process's memory safely"},
    KernelBug{{6, 2, 0}, {6, 4, 0}, "can deadlock when a BPF program reads a process's memory"},
    kClockBug,
};

/// Parses the start of a text such as "6.1.0-28-amd64". Missing numbers are zero.
Version leading_version(std::string_view text) {
  Version version{};
  for (int& number : version) {
    text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
    if (!text.starts_with('.')) break;
    text.remove_prefix(1);
  }
  return version;
}

Version upstream_version(std::string_view release, std::string_view version, std::string_view signature) {
  constexpr std::string_view kDebian = " Debian ";
  const std::size_t debian = version.find(kDebian);
  const Version stated = leading_version(debian != std::string_view::npos ? version.substr(debian + kDebian.size())
                                                                          : signature.substr(signature.rfind(' ') + 1));
  const Version running = leading_version(release);
  return stated[0] == running[0] && stated[1] == running[1] ? stated : running;
}

/// Calls `check` with the release, version and signature of the running kernel.
Result<> check_running_kernel(Result<> (*check)(std::string_view, std::string_view, std::string_view)) {
  utsname names{};
  ::uname(&names);
  return check(static_cast<const char*>(names.release), static_cast<const char*>(names.version),
               read_file("/proc/version_signature").value_or(""));
}

Result<> check_against(std::span<const KernelBug> bugs, const Version& running) {
  for (const KernelBug& bug : bugs) {
    if (running < bug.first || running >= bug.fixed) continue;
    return fail("Linux {}.{}.{} {}. Upgrade to {}.{}.{} or later", running[0], running[1], running[2], bug.effect,
                bug.fixed[0], bug.fixed[1], bug.fixed[2]);
  }
  return {};
}

Result<> check_clocks_are_safe(std::string_view release, std::string_view version, std::string_view signature) {
  return check_against({&kClockBug, 1}, upstream_version(release, version, signature));
}

}  // namespace

Result<> check_kernel_is_safe(std::string_view release, std::string_view version, std::string_view signature) {
  if (version.find(" PREEMPT_RT") != std::string_view::npos) {
    return fail("a real-time kernel cannot lock a process's mappings during a tick. Use one without PREEMPT_RT");
  }
  return check_against(kKernelBugs, upstream_version(release, version, signature));
}

Result<> check_running_kernel_is_safe() { return check_running_kernel(check_kernel_is_safe); }

Result<> check_running_kernel_has_safe_clocks() { return check_running_kernel(check_clocks_are_safe); }

}  // namespace cfgprof
