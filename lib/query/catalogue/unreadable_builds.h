#pragma once

#include <string>

#include "model/evidence/evidence_reader.h"

namespace cfgprof {

/// Why the code of some builds could not be had, so that a result that lacks them says so.
class UnreadableBuilds {
 public:
  /// Ignores code that never had a file.
  void add(const StoredBuild& build, const Error& why);

  /// An indented line for each of the first few, to continue a message.
  [[nodiscard]] std::string lines() const;
  void warn() const;

 private:
  std::string named_;
  std::size_t count_ = 0;
};

}  // namespace cfgprof
