#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "ingest/code/code_archive.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

/// Writes one ELF file's code and static estimates to a database, for `estimate --db`. Thread-safe.
class EstimateStore {
 public:
  /// Opens or creates the database, and stores the image's code in it.
  static Result<std::unique_ptr<EstimateStore>> open(const std::string& database, const ElfImage& image,
                                                     Strategy strategy);
  EstimateStore(SqliteWriter writer, FileOutline file, Strategy strategy)
      : writer_(std::move(writer)), file_(std::move(file)), strategy_(strategy) {}

  /// The module under which the code is stored. It differs from the image's if other code has the same build-id.
  [[nodiscard]] const Module& module() const { return file_.module; }
  /// Keeps the analysis in memory until the next `flush`.
  void add(const AnalysedFunction& analysed);
  Result<> flush();

 private:
  std::mutex mutex_;
  SqliteWriter writer_;
  FileOutline file_;
  Strategy strategy_;
  std::vector<EncodedAnalysis> pending_;
};

}  // namespace cfgprof
