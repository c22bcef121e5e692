// Usage: trace_dump OUTPUT BINARY PERCENT COMMAND...
//
// Samples a command with look-ahead at that overhead, and writes a line of JSON for each trace, for bench/fit-weights.

#include <fmt/os.h>
#include <fmt/ranges.h>

#include "collect/session/collector.h"
#include "trace_numbers.h"

namespace cfgprof {
namespace {

struct NoSink final : BatchSink {
  void file_sampled(SharedFile /*file*/) override {}
  void submit(CollectedBatch /*batch*/) override {}
  [[nodiscard]] Nanoseconds helper_cpu_time() const override { return {}; }
};

/// Three numbers for each straight run in the binary: the file offsets of its ends, and its place in the trace.
std::vector<double> runs_of(const Trace& trace, const Process& process, std::string_view binary) {
  std::vector<double> numbers;
  for (const TracedRun& run : runs_of(trace)) {
    const Mapping* mapping = process.space->find(run.first);
    if (mapping == nullptr || mapping->code->path != binary) continue;
    for (const RuntimeAddress end : {run.first, run.last})
      numbers.push_back(static_cast<double>(raw(mapping->offset_of(end))));
    numbers.push_back(static_cast<float>(run.place));
  }
  return numbers;
}

Result<int> dump(const char* path, std::string_view binary, const CollectOptions& options) {
  fmt::ostream output = fmt::output_file(path);
  const auto write = [&](const Trace& trace, const TraceFacts& facts, const Process& process) {
    output.print("[[{}],[{:.9g}]]\n", fmt::join(numbers_of(facts), ","),
                 fmt::join(runs_of(trace, process, binary), ","));
  };
  Host host = Host::real();
  host.sources = {lookahead_source(write)};
  NoSink sink;
  return collect(host, options, sink);
}

}  // namespace
}  // namespace cfgprof

int main(int count, char** arguments) {
  if (count < 5) {
    fmt::print(stderr, "usage: trace_dump OUTPUT BINARY PERCENT COMMAND...\n");
    return 2;
  }
  const auto status =
      cfgprof::dump(arguments[1], arguments[2],
                    {.overhead = std::stod(arguments[3]) / 100, .command = {arguments + 4, arguments + count}});
  if (!status) fmt::print(stderr, "trace_dump: {}\n", status.error().message);
  return status.value_or(1);
}
