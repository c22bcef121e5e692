#include "ingest/record/live_run.h"

#include <sys/random.h>
#include <sys/utsname.h>

#include <array>
#include <fstream>

namespace cfgprof {

/// Reads the first CPU's paragraph only: the whole file is slow to produce on a large machine.
std::string host_cpu_model() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return {};
}

Result<RunName> new_live_run(std::string program) {
  std::array<std::uint8_t, 16> random{};
  if (::getrandom(random.data(), random.size(), 0) != std::ssize(random)) return fail_errno("cannot name the run");
  utsname system{};
  ::uname(&system);
  return RunName{.name = to_hex(random),
                 .program = std::move(program),
                 .host = system.nodename,
                 .facts = {.architecture = system.machine, .cpu_model = host_cpu_model(), .kernel = system.release}};
}

}  // namespace cfgprof
