#include "collect/kernel/running_symbols.h"

#include <bpf/bpf.h>

#include "base/clocks.h"
#include "base/log.h"

namespace cfgprof {

RunningSymbols::RunningSymbols(const SystemFiles& system, KernelNames& names, bool sees_all_programs)
    : system_(system), names_(names), sees_all_programs_(sees_all_programs) {
  if (read()) {
    names_.check_loaded_code_with([this] { return is_current(); });
  } else {
    log_warning(
        "the kernel's functions will have no names, since /proc/kallsyms shows no addresses. Grant CAP_SYSLOG, with "
        "kernel.kptr_restrict below 2");
  }
}

std::string RunningSymbols::fingerprint() const {
  std::string fingerprint;
  // "ext4 983040 1 - Live 0xffffffffc0a00000", of which the number of users changes all the time.
  const std::string modules = read_file(system_.proc_path("modules")).value_or("");
  for (const std::string_view line : split_fields(modules, "\n")) {
    fingerprint.append(line.substr(0, line.find(' '))).append(line.substr(line.rfind('x') + 1));
  }
  if (sees_all_programs_) return fingerprint;
  std::uint32_t newest = 0;
  for (std::uint32_t next = 0; ::bpf_prog_get_next_id(newest, &next) == 0;) newest = next;
  return fingerprint + std::to_string(newest);
}

bool RunningSymbols::read() {
  fingerprint_ = fingerprint();
  names_.set_symbols({});  // so that two tables are never held at once
  KernelSymbols symbols =
      open_regular_file(system_.proc_path("kallsyms")).map(KernelSymbols::read).value_or(KernelSymbols());
  const bool has_symbols = !symbols.empty();
  names_.set_symbols(std::move(symbols));
  return has_symbols;
}

bool RunningSymbols::is_current() {
  constexpr Nanoseconds kCheckInterval = std::chrono::seconds(1);
  constexpr Nanoseconds kMinReadInterval = std::chrono::seconds(30);
  const Nanoseconds now = monotonic_time();
  if (now < next_check_) return is_current_;
  next_check_ = now + kCheckInterval;
  is_current_ = fingerprint() == fingerprint_;
  if (!is_current_ && now >= next_read_) {
    next_read_ = now + kMinReadInterval;
    is_current_ = read();
  }
  return is_current_;
}

}  // namespace cfgprof
