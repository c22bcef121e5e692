#include "collect/lookahead/kernel_safety.h"

#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <array>
#include <charconv>
#include <optional>
#include <string_view>

#include "base/files/file.h"

namespace cfgprof {
namespace {

using Version = std::array<int, 3>;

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

Version upstream_version(const KernelBuild& kernel) {
  constexpr std::string_view kDebian = " Debian ";
  const std::size_t debian = kernel.version.find(kDebian);
  const Version stated =
      leading_version(debian != std::string::npos ? kernel.version.substr(debian + kDebian.size())
                                                  : kernel.signature.substr(kernel.signature.rfind(' ') + 1));
  const Version running = leading_version(kernel.release);
  return stated[0] == running[0] && stated[1] == running[1] ? stated : running;
}

/// Of RHEL 9, CentOS Stream 9 and their rebuilds: 362.24.1 for "5.14.0-362.24.1.el9_3.x86_64".
std::optional<Version> enterprise_build(std::string_view release) {
  constexpr std::string_view kPrefix = "5.14.0-";
  if (!release.starts_with(kPrefix) || release.find(".el9") == std::string_view::npos) return std::nullopt;
  return leading_version(release.substr(kPrefix.size()));
}

/// The release to upgrade to, unless this one is known to have "mm: Fix copy_from_user_nofault()". That keeps the
/// function from taking a lock, and from reading through the page tables of the next process.
std::optional<std::string_view> release_with_fixed_reads(const KernelBuild& kernel) {
  if (const std::optional<Version> build = enterprise_build(kernel.release)) {
    // Updates of 9.3 have it, and all of 9.4. Which of CentOS Stream's builds in between was the first is not known.
    constexpr Version kFixedUpdate{362, 24, 1};
    if (*build < kFixedUpdate) return "5.14.0-362.24.1.el9_3";
    if ((*build)[0] != kFixedUpdate[0] && *build < Version{427, 0, 0}) return "5.14.0-427.el9";
    return std::nullopt;
  }
  const Version running = upstream_version(kernel);
  if (running < Version{6, 1, 36}) return "6.1.36";
  if (running >= Version{6, 2, 0} && running < Version{6, 4, 0}) return "6.4.0";
  return std::nullopt;
}

/// Since Linux 5.19, hardened usercopy looks up the buffer in find_vmap_area, under a lock that the interrupted code
/// may hold. That function was made global for this, so the symbols show whether a vendor has taken the change.
Result<> check_reads_take_no_lock(const KernelBuild& kernel) {
  const std::optional<std::string_view> fixed = release_with_fixed_reads(kernel);
  if (!fixed) return {};
  const Version running = upstream_version(kernel);
  const bool needs_backport = running < Version{5, 19, 0};
  if (needs_backport) {
    const std::string symbols = kernel.read_symbols().value_or("");
    if (symbols.find(" T copy_from_user_nofault\n") == std::string::npos) {
      return fail(
          "only /proc/kallsyms tells whether Linux {} can deadlock when a BPF program reads a process's memory. Make "
          "that file readable, or upgrade to {} or later",
          kernel.release, *fixed);
    }
    if (symbols.find(" T find_vmap_area\n") == std::string::npos) return {};
  }
  return fail("Linux {} can deadlock when a BPF program reads a process's memory. Upgrade to {} or later",
              needs_backport ? kernel.release : fmt::format("{}", fmt::join(running, ".")), *fixed);
}

}  // namespace

KernelBuild KernelBuild::running() {
  utsname names{};
  ::uname(&names);
  return {static_cast<const char*>(names.release), static_cast<const char*>(names.version),
          read_file("/proc/version_signature").value_or(""), [] { return read_file("/proc/kallsyms"); }};
}

Result<> check_kernel_is_safe(const KernelBuild& kernel) {
  if (kernel.version.find(" PREEMPT_RT") != std::string::npos) {
    return fail("a real-time kernel cannot lock a process's mappings during a tick. Use one without PREEMPT_RT");
  }
  RETURN_IF_ERROR(check_reads_take_no_lock(kernel));
  return check_kernel_has_safe_clocks(kernel);
}

Result<> check_kernel_is_safe_in_nmi(const KernelBuild& kernel) {
  const std::optional<std::string_view> fixed = release_with_fixed_reads(kernel);
  if (!fixed) return {};
  return fail(
      "at a hardware event, Linux {} may let a BPF program read another process's memory. Upgrade to {} or later, or "
      "use --source lookahead",
      kernel.release, *fixed);
}

Result<> check_kernel_has_safe_clocks(const KernelBuild& kernel) {
  const Version running = upstream_version(kernel);
  if (running < Version{6, 17, 8} || running >= Version{6, 18, 6}) return {};
  return fail("Linux {} can free a timer event that is still running (CVE-2026-23014). Upgrade to 6.18.6 or later",
              fmt::join(running, "."));
}

}  // namespace cfgprof
