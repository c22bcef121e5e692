#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "model/evidence_reader.h"
#include "recover/program.h"

namespace cfgprof {

struct Query {
  std::string database;
  Selection selection;
  std::optional<std::string> binary;  // a path, a file name, or the start of a build-id
};

Result<std::unique_ptr<EvidenceReader>> open_database(const std::string& database);

/// The builds that a query selects, and the way to their evidence and code.
class Catalogue {
 public:
  static Result<Catalogue> open(Query query);

  /// Hottest first. Those with no samples in the selection come last.
  [[nodiscard]] std::span<const StoredBuild> builds() const { return builds_; }
  [[nodiscard]] std::span<const StoredBuild> sampled_builds() const;
  /// Fails, saying why, if the selection holds no samples.
  [[nodiscard]] Result<> require_samples() const;
  /// Fails, listing them, unless exactly one build has samples.
  [[nodiscard]] Result<const StoredBuild*> only_sampled_build() const;

  /// Of all the time in the selection, whichever binary was asked for.
  [[nodiscard]] double share_of(const Source& source, double weight) const;
  [[nodiscard]] double share_of(const StoredBuild& build) const;

  [[nodiscard]] Result<Evidence> evidence(const StoredBuild& build, EvidenceDetail detail) const;
  [[nodiscard]] Result<ElfImage> image(const StoredBuild& build) const;
  [[nodiscard]] Result<Program> program(const StoredBuild& build) const;
  [[nodiscard]] Result<std::vector<LabelSummary>> labels() const;
  [[nodiscard]] EvidenceReader& reader() const { return *reader_; }

 private:
  Catalogue(Query query, std::unique_ptr<EvidenceReader> reader)
      : query_(std::move(query)), reader_(std::move(reader)) {}
  Result<> keep_matching_binary(const std::string& binary);

  Query query_;
  std::unique_ptr<EvidenceReader> reader_;
  std::vector<StoredBuild> builds_;
  std::optional<Module> given_file_;  // if the query's binary is an ELF file
  double total_time_ = 0;
};

/// The sources that saw these builds, best first.
std::vector<SourceKind> sources_of(std::span<const StoredBuild> builds);

}  // namespace cfgprof
