#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes/bytes.h"
#include "base/bytes/lazy_bytes.h"
#include "base/cpu_model.h"
#include "base/files/file.h"
#include "model/code/packed_lines.h"
#include "model/evidence/evidence.h"
#include "model/profile/summary.h"

namespace cfgprof {

/// The event that a source samples, and its unit.
struct StoredEvent {
  std::string name;
  PeriodUnit unit = PeriodUnit::Time;

  friend auto operator<=>(const StoredEvent&, const StoredEvent&) = default;
};
inline StoredEvent event_of(const Source& source) { return {source.event, source.unit}; }

/// Evidence to leave out even though it has the selected times and labels. Runs are named as in the store's
/// `local_runs`.
struct Omissions {
  std::set<StoredEvent> events;
  std::set<std::string> runs;
  std::set<std::pair<std::string, std::string>> events_of_runs;  // the run's name, and the event's

  [[nodiscard]] bool empty() const { return events.empty() && runs.empty() && events_of_runs.empty(); }
};

/// Which evidence to read: every stored window that overlaps the times, in every series that has all the labels.
struct Selection {
  std::optional<Timestamp> since;
  std::optional<Timestamp> until;
  Labels labels;
  Omissions omitted{};

  /// Whether the user gave no times or labels.
  [[nodiscard]] bool takes_all() const { return !since && !until && labels.empty(); }
};

struct StoredBuild {
  BuildSummary summary;  // within the selection
  std::vector<std::string> paths;
  std::vector<Exposure> exposures;
  std::uint64_t file_size = 0;  // of the stored code
  std::string code_hash;        // empty if no file of it has been seen
  bool has_debug_extract = false;

  /// Whether any time was spent in the build, as opposed to traces only passing through it. Time that was counted and
  /// not sampled has a weight but no samples.
  [[nodiscard]] bool has_time() const {
    return summary.samples > 0 || std::ranges::any_of(exposures, [](const Exposure& each) { return each.weight > 0; });
  }
};

/// A run of `record` or `import`, and what it saw.
struct StoredRun {
  struct Part {
    Source source;
    std::string command;  // the label
    std::string identity;
    std::uint64_t samples = 0;
  };

  std::string name;
  bool is_import = false;
  std::string host;
  TimeRange window;
  std::vector<Part> parts;
};

/// The identities of some builds. Absent for all of them.
using ChosenBuilds = std::optional<std::vector<std::string>>;

/// What one source sampled under one value of a label.
struct LabelExposure {
  std::string key;
  std::string value;
  Source source;
  std::uint64_t samples = 0;
  double weight = 0;
};

/// Some code of one module, such as a function with its cold part.
struct CodePart {
  std::string identity;
  std::vector<FileRange> ranges;  // sorted, and not overlapping

  [[nodiscard]] bool holds(FileOffset offset) const {
    const auto range = std::ranges::upper_bound(ranges, offset, {}, &FileRange::end);
    return range != ranges.end() && range->contains(offset);
  }
};

/// One source's samples in the stored windows that start in one step of time and end in one step.
struct HistoryRow {
  TimeRange window;  // from the first start to the last end
  Source source;
  double weight = 0;                 // in all modules
  std::vector<double> part_weights;  // for each part that was asked for
};

/// The sums of the batches of one host's daemons, or of its other runs.
struct HostHealth {
  std::string host;
  bool is_daemon = false;
  TimeRange seen{};
  std::uint64_t kept = 0;
  std::uint64_t dropped = 0;  // not counting those that were left out on purpose
  Nanoseconds profiled_cpu{};
  Nanoseconds added_cpu{};
  // The largest of the runs' settings; 0 if they stored none. See RunFacts.
  double budget = 0;
  Nanoseconds max_delay{};
};

/// What `record` or `import` kept of a build's debug file.
struct DebugExtract {
  std::vector<PackedLines> lines;  // by address
  FileDescriptor sections;         // an ELF file in memory, mostly of zeros
};

enum class EvidenceDetail : std::uint8_t {
  SamplesOnly,
  WithoutTraceEnds,    // neither the first nor the last instructions of traces
  WithoutTraceStarts,  // what a blend needs
  Everything,
};

/// The read-only interface to a SQLite or ClickHouse store. All answers come from one snapshot, whatever a collector
/// writes meanwhile. Any number of threads may use it at once.
class EvidenceReader {
 public:
  EvidenceReader() = default;
  EvidenceReader(const EvidenceReader&) = delete;
  EvidenceReader& operator=(const EvidenceReader&) = delete;
  virtual ~EvidenceReader() = default;

  /// Every build, also those that have nothing within the selection.
  virtual Result<std::vector<StoredBuild>> builds(const Selection& selection) = 0;
  /// The runs of `record` and `import` that have evidence within the selection. A daemon's runs are not among them.
  virtual Result<std::vector<StoredRun>> local_runs(const Selection& selection) = 0;
  /// The samples under each label, of all sources.
  Result<std::vector<LabelSummary>> labels(const Selection& selection, const ChosenBuilds& builds);
  /// Rows with an end in that module, which comes first in `modules`, summed into one group for each source.
  virtual Result<Evidence> evidence(const Selection& selection, const std::string& identity, EvidenceDetail detail) = 0;
  /// Likewise, but only the rows that start in that part. Its cost need not grow with the rest of the module.
  virtual Result<Evidence> evidence_in(const Selection& selection, const CodePart& part, EvidenceDetail detail) = 0;
  /// That module's samples, for summing by function. Some may be in `ranges`, each of which then stands for all that
  /// fell from its start to its end. Nearly always that is within one function. A source may have several groups.
  virtual Result<Evidence> sample_sums(const Selection& selection, const std::string& identity) = 0;
  /// The stacks of all modules, summed into one group for each source. `modules` has those that their frames are in.
  virtual Result<Evidence> stacks(const Selection& selection) = 0;

  /// The functions of the kernel or of a JIT's module, by their start. A JIT keeps compiling new ones, so those that
  /// were last used well before the selection begins are left out.
  virtual Result<std::vector<NamedFunction>> named_functions(const Selection& selection,
                                                             const std::string& identity) = 0;

  /// An ELF file, in which what analysis does not need reads as zeros. The reader must outlive it.
  virtual Result<std::shared_ptr<LazyBytes>> code(const std::string& identity) = 0;
  /// Absent if none is stored. They are never shipped.
  virtual Result<std::optional<DebugExtract>> debug_extract(const std::string& /*identity*/) { return std::nullopt; }
  /// A function's analysis, encoded as by model/code/analysis_codec.h; absent if that analyser stored none.
  virtual Result<std::optional<Bytes>> analysis(const std::string& identity, ElfAddress function,
                                                std::string_view analyser) = 0;
  /// The CPU of the latest run that sampled that module.
  virtual Result<CpuModel> cpu_model(const Selection& selection, const std::string& identity) = 0;
  virtual Result<DatabaseSummary> summary() = 0;

  // The dashboard's queries. The store does the summing, and the rows come in any order.
  virtual Result<std::vector<LabelExposure>> label_exposures(const Selection& selection,
                                                             const ChosenBuilds& builds) = 0;
  /// Steps are counted from 1970. The parts must be of the chosen builds.
  virtual Result<std::vector<HistoryRow>> history(const Selection& selection, const ChosenBuilds& builds,
                                                  std::chrono::seconds step, const std::vector<CodePart>& parts) = 0;
  /// Batches have no labels, so only the selection's times apply.
  virtual Result<std::vector<HostHealth>> health(const Selection& selection) = 0;
};

}  // namespace cfgprof
