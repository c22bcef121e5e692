// Usage: trace_cost TRACES COMMAND...
//
// Traces a command's first thread so many times, ends it, and prints the totals of traces, steps and nanoseconds.

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process/subprocess.h"
#include "collect/lookahead/tracer.h"
#include "collect/perf/attr.h"

namespace cfgprof {
namespace {

// Near the default rate, since what a trace finds in the caches depends on the time since the last.
constexpr std::uint64_t kPeriodNanoseconds = 7'300'000;

bool has_ended(pid_t pid) {
  siginfo_t status{};
  return ::waitid(P_PID, pid, &status, WEXITED | WNOHANG | WNOWAIT) != 0 || status.si_pid != 0;
}

Result<> measure(std::uint64_t wanted, std::vector<std::string> command) {
  std::uint64_t traces = 0;
  std::uint64_t steps = 0;
  std::uint64_t nanoseconds = 0;
  ASSIGN_OR_RETURN(const auto tracer, Tracer::load({}, [&](const TraceHeader& header, std::span<const TraceBranch>) {
                     ++traces;
                     steps += header.steps;
                     nanoseconds += header.nanoseconds;
                   }));
  ASSIGN_OR_RETURN(const Subprocess target, Subprocess::start({.arguments = std::move(command)}));
  ASSIGN_OR_RETURN(const auto event,
                   running_kernel().open(clock_attr(kPeriodNanoseconds), {.handle = target.pid()}, -1));
  RETURN_IF_ERROR(tracer->attach_to(*event));
  RETURN_IF_ERROR(event->set_enabled(true));
  while (traces < wanted) {
    if (has_ended(target.pid())) return fail("the command ended after {} traces", traces);
    ::usleep(100'000);
    tracer->drain();
    tracer->steer(1);
  }
  fmt::print("{} {} {}\n", traces, steps, nanoseconds);
  return {};
}

}  // namespace
}  // namespace cfgprof

int main(int count, char** arguments) {
  if (count < 3) {
    fmt::print(stderr, "usage: trace_cost TRACES COMMAND...\n");
    return 2;
  }
  const auto measured = cfgprof::measure(std::stoull(arguments[1]), {arguments + 2, arguments + count});
  if (!measured) fmt::print(stderr, "trace_cost: {}\n", measured.error().message);
  return measured ? 0 : 1;
}
