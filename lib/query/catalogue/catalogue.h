#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/code/build_names.h"
#include "model/evidence/measure.h"
#include "query/catalogue/binary_choice.h"
#include "query/catalogue/database.h"
#include "query/catalogue/program_cache.h"
#include "query/catalogue/query.h"

namespace cfgprof {

/// The builds that a query selects, with access to their samples. Every reading command starts from one. Thread-safe.
///
/// By default it keeps one measure, normally CPU time, and omits the runs of `record` whose program has been rebuilt
/// and recorded again. `query().selection` includes these omissions, and `notes()` describes them to the user.
class Catalogue {
 public:
  static Result<Catalogue> open(Query query);

  /// Hottest first. Builds with no samples in the selection come last.
  [[nodiscard]] std::span<const StoredBuild> builds() const { return builds_; }
  [[nodiscard]] std::span<const StoredBuild> sampled_builds() const;
  /// Those of `builds()`, if `--binary` narrows them.
  [[nodiscard]] ChosenBuilds chosen_builds() const;
  /// Fails with an explanation if the selection has no samples.
  [[nodiscard]] Result<> require_samples() const;
  /// The one sampled build that has code. If there are several, the error lists them, except that provisional builds
  /// next to one identified build only cause a warning.
  [[nodiscard]] Result<const StoredBuild*> only_sampled_build() const;

  [[nodiscard]] const Measure& measure() const { return measure_; }
  /// Whether the builds include the kernel's time, if that was recorded.
  [[nodiscard]] bool selects_kernel_time() const { return !query_.binary || has_its_kernel_time_; }
  [[nodiscard]] const BuildNames& names() const { return names_; }
  /// Messages that say what was omitted by default, and which option includes it.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// The names of the omitted events.
  [[nodiscard]] const std::set<std::string>& other_events() const { return other_events_; }
  /// The builds whose runs were omitted, latest first. Each summary covers all runs of its build.
  [[nodiscard]] const std::vector<BuildSummary>& replaced_builds() const { return replaced_builds_; }

  /// An amount is in nanoseconds, or in occurrences if the measure is another event than time.
  [[nodiscard]] double amount_of(const Source& source, double weight) const;
  [[nodiscard]] double amount_of(const StoredBuild& build) const;
  /// The total, and so every share, covers all binaries in the selection, even with `--binary`.
  [[nodiscard]] double total_amount() const { return total_; }
  [[nodiscard]] std::uint64_t total_samples() const { return total_samples_; }
  /// The selection's commands, those with the most samples first. Empty if it has samples of a daemon.
  [[nodiscard]] const std::vector<std::string>& commands() const { return commands_; }
  [[nodiscard]] double share_of(const Source& source, double weight) const;
  [[nodiscard]] double share_of(const StoredBuild& build) const;

  [[nodiscard]] Result<Evidence> evidence(const StoredBuild& build, EvidenceDetail detail) const;
  [[nodiscard]] Result<Evidence> evidence_in(const CodePart& part, EvidenceDetail detail) const;
  [[nodiscard]] const Query& query() const { return query_; }
  [[nodiscard]] const std::optional<BinaryChoice::File>& given_file() const { return binary_.file; }
  [[nodiscard]] const Database& database() const { return database_; }
  [[nodiscard]] ProgramCache& programs() const { return *programs_; }

 private:
  Catalogue(Query query, Database database) : query_(std::move(query)), database_(std::move(database)) {}

  Result<> load();
  void sort_builds();
  Result<> omit_other_events(std::vector<StoredRun>& runs);
  void omit_replaced_runs(std::span<const StoredRun> runs);

  Query query_;
  Database database_;
  std::unique_ptr<ProgramCache> programs_ = std::make_unique<ProgramCache>();
  std::vector<StoredBuild> builds_;
  BinaryChoice binary_;
  bool has_its_kernel_time_ = false;
  double total_ = 0;
  std::uint64_t total_samples_ = 0;
  std::vector<std::string> commands_;
  Measure measure_;
  BuildNames names_;
  std::vector<std::string> notes_;
  std::set<std::string> other_events_;
  std::vector<BuildSummary> replaced_builds_;
};

/// The sources that sampled these builds, best first.
std::vector<SourceKind> sources_of(std::span<const StoredBuild> builds);
/// The time range in which they were sampled.
std::optional<TimeRange> window_of(std::span<const StoredBuild> builds);

}  // namespace cfgprof
