#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "model/evidence/batch.h"

namespace cfgprof {

// The reasons under which samples that cannot be stored are counted as dropped.
constexpr const char* kStoreFailed = "store-failed";
constexpr const char* kStoreTooSlow = "store-too-slow";

/// What a run has stored and lost. If either flag is false, the cause has been logged.
struct RunStatus {
  CollectionTotals totals;
  std::vector<SourceVerdict> sources;
  Timestamp stored_until;      // the end of the last batch that reached the main database
  bool samples_stored = true;  // false if the last batch was lost, or any batch is in the side database
  bool code_stored = true;
};

/// Counts each sample of a run exactly once, as stored or as dropped. Any thread may use it.
class RunLedger {
 public:
  [[nodiscard]] RunStatus status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

  /// Calls `change` with the status, under the lock.
  template <typename Change>
  void update(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change(status_);
  }

  /// Counts the samples of a batch that will never be stored as dropped. `carried` is what that batch had taken over
  /// with `take_losses`, which is counted already.
  void drop(CollectionTotals totals, const char* reason, const CollectionTotals& carried = {}) {
    if (totals.kept != 0) totals.dropped[reason] += std::exchange(totals.kept, 0);
    const std::scoped_lock lock(mutex_);
    status_.totals += totals;
    unstored_losses_ += totals;
    unstored_losses_ += carried;
  }

  /// The totals of the dropped batches that no stored batch accounts for yet. The next batch carries them to the
  /// database, so that readers see the loss too.
  CollectionTotals take_losses() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(unstored_losses_, {});
  }

 private:
  mutable std::mutex mutex_;
  RunStatus status_;
  CollectionTotals unstored_losses_;
};

}  // namespace cfgprof
