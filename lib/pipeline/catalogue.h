#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "elf/debug_search.h"
#include "model/evidence_reader.h"
#include "recover/program.h"

namespace cfgprof {

struct Query {
  std::string database;  // a file, or a ClickHouse URL
  Selection selection;
  std::optional<std::string> binary;  // a path, a file name, or the start of a build-id
  DebugSearch debug;
};

/// Threads may share the reader.
Result<std::unique_ptr<EvidenceReader>> open_database(const std::string& database);

/// The builds that a query selects, and the way to their evidence and code. Threads may share it, and its reader.
class Catalogue {
 public:
  static Result<Catalogue> open(Query query);

  /// Hottest first. Those with no samples in the selection come last.
  [[nodiscard]] std::span<const StoredBuild> builds() const { return builds_; }
  [[nodiscard]] std::span<const StoredBuild> sampled_builds() const;
  /// Fails, saying why, if the selection holds no samples.
  [[nodiscard]] Result<> require_samples() const;
  /// Fails, listing them, unless exactly one build has samples. Beside a real build, provisional ones only warn.
  [[nodiscard]] Result<const StoredBuild*> only_sampled_build() const;

  /// Of all the time in the selection, whichever binary was asked for.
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
  Result<> keep_matching_binary(const std::string& binary);

  Query query_;
  std::unique_ptr<EvidenceReader> reader_;
  std::vector<StoredBuild> builds_;
  std::optional<GivenFile> given_file_;
  double total_time_ = 0;
};

/// Whether a user means this file by that name: "libc.so.6" is also called "libc.so" and "libc".
bool is_called(std::string_view file_name, std::string_view typed);

/// What `--binary` selects it by: the build-id, or the hash that stands in for it. Empty for a provisional module.
std::string id_of(const Module& module);

/// The sources that saw these builds, best first.
std::vector<SourceKind> sources_of(std::span<const StoredBuild> builds);

}  // namespace cfgprof
