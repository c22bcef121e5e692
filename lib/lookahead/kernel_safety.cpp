#include "lookahead/kernel_safety.h"

#include <sys/utsname.h>

#include <array>
#include <charconv>

namespace cfgprof {
namespace {

using Version = std::array<int, 3>;

struct Flaw {
  Version first;
  Version fixed;
  std::string_view effect;
};

constexpr std::string_view kDeadlock = "can deadlock when a BPF program reads a process's memory";
constexpr std::array kFlaws = {
    Flaw{{0, 0, 0}, {5, 17, 0}, "has no loops in BPF programs"},
    Flaw{{5, 19, 0}, {6, 1, 36}, kDeadlock},
    Flaw{{6, 2, 0}, {6, 4, 0}, kDeadlock},
    Flaw{{6, 17, 8}, {6, 18, 6}, "can free a timer event that is still running (CVE-2026-23014)"},
};

/// From "6.1.0-28-amd64". Missing numbers are zero.
Version leading_version(std::string_view text) {
  Version version{};
  for (int& number : version) {
    text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
    if (!text.starts_with('.')) break;
    text.remove_prefix(1);
  }
  return version;
}

}  // namespace

Result<> check_kernel_is_safe(std::string_view release, std::string_view version) {
  Version running = leading_version(release);
  constexpr std::string_view kDebian = " Debian ";
  if (const std::size_t at = version.find(kDebian); at != std::string_view::npos) {
    const Version upstream = leading_version(version.substr(at + kDebian.size()));
    if (upstream[0] == running[0] && upstream[1] == running[1]) running = upstream;
  }
  for (const Flaw& flaw : kFlaws) {
    if (running < flaw.first || running >= flaw.fixed) continue;
    return fail("Linux {}.{}.{} {}. Upgrade to {}.{}.{} or later", running[0], running[1], running[2], flaw.effect,
                flaw.fixed[0], flaw.fixed[1], flaw.fixed[2]);
  }
  return {};
}

Result<> check_running_kernel_is_safe() {
  utsname names{};
  ::uname(&names);
  return check_kernel_is_safe(static_cast<const char*>(names.release), static_cast<const char*>(names.version));
}

}  // namespace cfgprof
