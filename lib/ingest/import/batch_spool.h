#pragma once

#include <functional>
#include <vector>

#include "base/files/file.h"
#include "model/evidence/batch.h"

namespace cfgprof {

/// Holds batches until they can be stored, with their rows in a temporary file.
class BatchSpool {
 public:
  Result<> add(Batch batch);
  /// Gives them back in order, one at a time.
  Result<> drain(const std::function<Result<>(Batch)>& visit);

 private:
  template <typename Row>
  Result<> put_away(std::vector<Row>& rows);
  template <typename Row>
  Result<> bring_back(std::vector<Row>& rows);

  FileDescriptor file_;
  std::vector<Batch> without_rows_;
};

}  // namespace cfgprof
