#pragma once

#include <functional>
#include <vector>

#include "base/files/file.h"
#include "model/evidence/batch.h"

namespace cfgprof {

/// Holds an import's batches until they can be stored. Their rows are kept in a temporary file, to bound memory use.
class BatchSpool {
 public:
  Result<> add(Batch batch);
  /// Passes the batches to `visit` in order, one at a time, and empties the spool.
  Result<> drain(const std::function<Result<>(Batch)>& visit);

 private:
  FileDescriptor file_;
  std::vector<Batch> without_rows_;
};

}  // namespace cfgprof
