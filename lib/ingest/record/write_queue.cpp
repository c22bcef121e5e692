#include "ingest/record/write_queue.h"

#include "base/log.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxQueuedBatches = 32;
constexpr std::size_t kMaxQueuedRows = 600'000;

template <typename T>
T take_front(std::deque<T>& queue) {
  T front = std::move(queue.front());
  queue.pop_front();
  return front;
}

}  // namespace

bool WriteQueue::is_full() const {
  std::size_t rows = 0;
  for (const QueuedBatch& queued : batches_) {
    for (const EvidenceGroup& group : queued.collected.batch.evidence.groups) rows += group.row_count();
  }
  return batches_.size() >= kMaxQueuedBatches || rows > kMaxQueuedRows;
}

void WriteQueue::push(const RetentionPolicy& policy) {
  const std::scoped_lock lock(mutex_);
  policy_ = policy;
  changed_.notify_one();
}

void WriteQueue::push(QueuedBatch batch) {
  const std::scoped_lock lock(mutex_);
  if (batches_.empty()) overflow_logged_ = false;
  if (is_full()) {
    if (!std::exchange(overflow_logged_, true))
      log_warning("samples are being dropped: storing them has fallen behind");
    ledger_.drop(take_front(batches_).collected.batch.totals, kStoreTooSlow);
  }
  batches_.push_back(std::move(batch));
  changed_.notify_one();
}

void WriteQueue::push(SharedFile file) {
  const std::scoped_lock lock(mutex_);
  files_.push_back(std::move(file));
  changed_.notify_one();
}

void WriteQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

WriteQueue::Item WriteQueue::pop(bool wait) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !wait || policy_ || !batches_.empty() || !files_.empty() || closed_; });
  if (policy_) return *std::exchange(policy_, std::nullopt);
  if (!batches_.empty()) return take_front(batches_);
  if (!files_.empty()) return take_front(files_);
  if (closed_) return Closed{};
  return Empty{};
}

bool WriteQueue::has_batch() const {
  const std::scoped_lock lock(mutex_);
  return !batches_.empty();
}

}  // namespace cfgprof
