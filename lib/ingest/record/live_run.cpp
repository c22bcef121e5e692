#include "ingest/record/live_run.h"

#include <sys/random.h>
#include <sys/utsname.h>

#include <array>

#include "base/cpu_model.h"

namespace cfgprof {

Result<RunName> new_live_run(std::string program) {
  std::array<std::uint8_t, 16> random{};
  if (::getrandom(random.data(), random.size(), 0) != std::ssize(random)) return fail_errno("cannot name the run");
  utsname system{};
  ::uname(&system);
  const CpuModel cpu = host_cpu_model();
  return RunName{
      .name = to_hex(random),
      .program = std::move(program),
      .host = system.nodename,
      .facts = {.architecture = system.machine, .cpu_name = cpu.name, .kernel = system.release, .cpu_id = cpu.id}};
}

}  // namespace cfgprof
