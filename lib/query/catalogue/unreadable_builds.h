#pragma once

#include <string>

#include "storage/evidence_reader.h"

namespace cfgprof {

/// Collects the builds whose code could not be read, so that a result that lacks their functions can say why.
class UnreadableBuilds {
 public:
  /// Ignores code that never had a file, such as a JIT's.
  void add(const StoredBuild& build, const Error& why);

  /// An indented line for each of the first few builds, to append to a message.
  [[nodiscard]] std::string lines() const;
  void warn() const;

 private:
  std::string named_;
  std::size_t count_ = 0;
};

}  // namespace cfgprof
