// Usage: print_attrs ROOT SOURCE EVENT. Says what would be opened on the machine whose proc and sys lie under ROOT.
// It is a program of its own because libpfm4 settles on a CPU model once for each process.
#include <fmt/core.h>

#include "collect/perf/pmu_event.h"
#include "collect/session/host.h"

int main(int argc, char** argv) {
  using namespace cfgprof;
  const std::vector<std::string> words(argv, argv + argc);
  const std::optional<SourceKind> kind = words.size() == 4 ? source_kind_named(words[2]) : std::nullopt;
  if (!kind) return 2;
  const Result<PmuEvent> event = choose_event(read_processor(SystemFiles(words[1])), *kind, words[3]);
  if (!event) {
    fmt::print("{}", event.error().message);
    return 0;
  }
  fmt::print("{}{}", name_of(event->source.unit), event->source.reports_mispredictions ? " +misses" : "");
  for (const int cpu : {0, 1}) {
    const perf_event_attr attr = event->attr(cpu);
    fmt::print(" {}:{:x}", attr.type, attr.config);
  }
  return 0;
}
