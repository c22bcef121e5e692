#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "analysis/recover/program.h"
#include "model/code/static_estimate.h"
#include "model/profile/profile.h"
#include "storage/sqlite/sqlite_writer.h"

namespace cfgprof {

/// Static profiles of an ELF file's functions, kept in a database if one is given.
class BinaryEstimate {
 public:
  static Result<BinaryEstimate> open(const std::string& path, Strategy strategy,
                                     const std::optional<std::string>& database);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] ProfileContext context() const { return {.binary = module_}; }
  /// The one that `name` means, or else all.
  [[nodiscard]] Result<std::vector<FunctionId>> functions(const std::optional<std::string>& name) const;

  /// Any number of threads may call this at once.
  Result<FunctionProfile> profile(FunctionId function, double infrequent_share);
  /// Stores the analyses made since the last call. They wait in memory until then.
  Result<> store_pending();

 private:
  BinaryEstimate(Program program, Strategy strategy)
      : program_(std::move(program)), module_(program_.image().module()), strategy_(strategy) {}

  Program program_;
  Module module_;
  Strategy strategy_;
  std::optional<SqliteWriter> store_;
  std::unique_ptr<std::mutex> pending_mutex_ = std::make_unique<std::mutex>();
  std::vector<EncodedAnalysis> pending_;
};

}  // namespace cfgprof
