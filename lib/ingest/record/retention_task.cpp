#include "ingest/record/retention_task.h"

#include "base/log.h"

namespace cfgprof {

void RetentionTask::set_policy(const RetentionPolicy& policy) {
  policy_ = policy;
  is_due_ = true;
}

void RetentionTask::batch_ended(std::optional<Timestamp> now) {
  now_ = now;
  is_due_ = policy_.has_value();
}

void RetentionTask::step(Connection& database, bool quiet) {
  if (!retention_) retention_.emplace(database, in_use_);
  const Result<Retention::Progress> progress = retention_->step(*policy_, now_);
  is_due_ = progress == Retention::Progress::More;
  // A lock is reported by the next batch that meets it.
  if (is_due_ || quiet || (!progress && progress.error().system_code == EBUSY)) return;

  std::string warning;
  if (!progress) warning = "old samples cannot be rolled up or deleted: " + progress.error().message;
  if (progress == Retention::Progress::OverSize) {
    warning = fmt::format("{} exceeds its size limit of {} bytes, and holds nothing more that may be deleted",
                          database.path(), policy_->max_bytes);
  }
  if (!warning.empty() && warning != last_warning_) log_warning(warning);
  last_warning_ = std::move(warning);
}

}  // namespace cfgprof
