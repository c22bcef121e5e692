// Usage: trace_dump OUTPUT BINARY PERCENT COMMAND...
//
// Samples a command with look-ahead at that overhead, and writes a line of JSON for each trace, for bench/fit-weights.

#include <fmt/os.h>
#include <fmt/ranges.h>

#include "collect/aggregate/trace_rows.h"
#include "collect/lookahead/trace_duration.h"
#include "collect/session/collector.h"
#include "collect/sources/calibration.h"

namespace cfgprof {
namespace {

struct NoSink final : BatchSink {
  void file_sampled(SharedFile /*file*/) override {}
  void submit(CollectedBatch /*batch*/) override {}
  [[nodiscard]] Nanoseconds helper_cpu_time() const override { return {}; }
};

/// Three numbers for each straight run: its address, its length, and its offset in the binary or else -1.
std::vector<std::int64_t> runs_of(const Trace& trace, const Process& process, std::string_view binary) {
  std::vector<std::int64_t> numbers;
  std::uint64_t start = trace.header.first;
  const auto add_run = [&](std::uint64_t last) {
    const Mapping* mapping = process.space->find(RuntimeAddress{start});
    const bool is_in_binary = mapping != nullptr && mapping->code->path == binary;
    numbers.push_back(static_cast<std::int64_t>(start));
    numbers.push_back(static_cast<std::int64_t>(last - start));
    numbers.push_back(is_in_binary ? static_cast<std::int64_t>(raw(mapping->offset_of(RuntimeAddress{start}))) : -1);
  };
  for (const TraceBranch& branch : trace.branches) {
    add_run(branch.from);
    start = branch.to;
  }
  add_run(trace.header.last);
  return numbers;
}

Result<int> dump(const char* path, std::string_view binary, const CollectOptions& options) {
  fmt::ostream output = fmt::output_file(path);
  CoreSpeed speed;
  const auto write = [&](const SampleRecord& sample, const Trace& trace, const Process& process) {
    const TraceHeader& h = trace.header;
    speed.measure();
    output.print(R"({{"period":{},"speed":{},"h":[{}],"runs":[{}]}})"
                 "\n",
                 sample.period, speed.nanoseconds(),
                 fmt::join(std::array{h.steps, h.end, h.follows_system_call, h.lines, h.slow_operations,
                                      h.chained_cycles, h.nanoseconds},
                           ","),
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
