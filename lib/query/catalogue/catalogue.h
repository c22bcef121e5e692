#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/recover/program.h"
#include "binary/debug/debug_search.h"
#include "model/code/build_names.h"
#include "model/evidence/evidence_reader.h"
#include "model/evidence/measure.h"

namespace cfgprof {

struct Query {
  std::string database;  // a file, or a ClickHouse URL
  Selection selection;
  std::optional<std::string> binary;  // a path, a file name, or the start of a build-id
  DebugSearch debug;
  std::optional<std::string> event{};  // as it was typed; without one, CPU time
  bool all_events = false;             // for counts that are not added up as time; `event` overrides it
  bool all_runs = false;               // also those of builds that were replaced, as a selection by time has
  bool with_its_kernel_time = false;   // if `binary` is a program whose time in the kernel can be told from others'
};

/// Threads may share the reader.
Result<std::unique_ptr<EvidenceReader>> open_database(const std::string& database);

/// The builds that a query selects, and the way to their evidence and code. Threads may share it, and its reader.
///
/// It takes one measure, and of the runs of `record` those whose program has not been replaced since. The selection of
/// its `query` has those omissions, and `notes` tells the user of them.
class Catalogue {
 public:
  static Result<Catalogue> open(Query query);

  /// Hottest first. Those with no samples in the selection come last.
  [[nodiscard]] std::span<const StoredBuild> builds() const { return builds_; }
  [[nodiscard]] std::span<const StoredBuild> sampled_builds() const;
  /// Fails, saying why, if the selection holds no samples.
  [[nodiscard]] Result<> require_samples() const;
  /// Fails, listing them, unless exactly one build of a program's code has samples. Beside a real build, provisional
  /// ones only warn.
  [[nodiscard]] Result<const StoredBuild*> only_sampled_build() const;

  [[nodiscard]] const Measure& measure() const { return measure_; }
  /// Whether kernel time is among its builds, where any was recorded.
  [[nodiscard]] bool selects_kernel_time() const { return !query_.binary || has_its_kernel_time_; }
  [[nodiscard]] const BuildNames& names() const { return names_; }
  /// Printable lines that say what was left out unasked, and how to get it.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// The names of the events that were left out.
  [[nodiscard]] const std::set<std::string>& other_events() const { return other_events_; }
  /// Those whose runs were left out, the latest first. Their numbers are of all their runs.
  [[nodiscard]] const std::vector<BuildSummary>& replaced_builds() const { return replaced_builds_; }

  /// In nanoseconds, or in occurrences of the measure's event.
  [[nodiscard]] double amount_of(const Source& source, double weight) const;
  [[nodiscard]] double amount_of(const StoredBuild& build) const;
  // These three are of all the time in the selection, whichever binary was asked for.
  [[nodiscard]] double total_amount() const { return total_; }
  [[nodiscard]] double share_of(const Source& source, double weight) const;
  [[nodiscard]] double share_of(const StoredBuild& build) const;

  [[nodiscard]] Result<Evidence> evidence(const StoredBuild& build, EvidenceDetail detail) const;
  [[nodiscard]] Result<Evidence> evidence_in(const CodePart& part, EvidenceDetail detail) const;
  [[nodiscard]] Result<ElfImage> image(const StoredBuild& build) const;
  [[nodiscard]] Result<Program> program(const StoredBuild& build) const;
  [[nodiscard]] Result<std::vector<LabelSummary>> labels() const;
  [[nodiscard]] const Query& query() const { return query_; }
  [[nodiscard]] EvidenceReader& reader() const { return *reader_; }

 private:
  /// The query's binary, if that is an ELF file.
  struct GivenFile {
    Module module;
    std::string code_hash;
    bool binds = false;  // it is no sampled build's file, so it is taken for that of provisional ones of its name
  };

  Catalogue(Query query, std::unique_ptr<EvidenceReader> reader)
      : query_(std::move(query)), reader_(std::move(reader)) {}
  /// The identities of the builds that the query's binary selects.
  struct Matches {
    std::set<std::string> all;
    std::set<std::string> exact;  // by their id or their file, and not by a name that other builds can have
  };

  Result<> load();
  void sort_builds();
  Result<Matches> match_binary(const std::string& binary);
  Result<> omit_other_events(const Matches& matches, std::vector<StoredRun>& runs);
  /// The label `command` of the one program that matches, if it has just one, and shares it with no other build.
  Result<std::optional<std::string>> own_command(const Matches& matches, std::span<const StoredRun> runs) const;
  void omit_replaced_runs(const Matches& matches, std::span<const StoredRun> runs);

  Query query_;
  std::unique_ptr<EvidenceReader> reader_;
  std::vector<StoredBuild> builds_;
  std::optional<GivenFile> given_file_;
  bool has_its_kernel_time_ = false;
  double total_ = 0;
  Measure measure_;
  BuildNames names_;
  std::vector<std::string> notes_;
  std::set<std::string> other_events_;
  std::vector<BuildSummary> replaced_builds_;
};

/// Whether a user means this file by that name: "libc.so.6" is also called "libc.so" and "libc".
bool is_called(std::string_view file_name, std::string_view typed);

/// The sources that saw these builds, best first.
std::vector<SourceKind> sources_of(std::span<const StoredBuild> builds);

}  // namespace cfgprof
