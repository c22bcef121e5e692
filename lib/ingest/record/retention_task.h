#pragma once

#include <optional>
#include <string>
#include <utility>

#include "storage/sqlite/upkeep/retention.h"

namespace cfgprof {

/// Schedules a daemon's `Retention`: a pass is due when a policy is set and after each batch, and runs a step at a
/// time.
class RetentionTask {
 public:
  /// Here and below, `now` is absent while the clock is not trusted.
  RetentionTask(std::optional<Timestamp> now, Retention::InUse in_use) : now_(now), in_use_(std::move(in_use)) {}

  void set_policy(const RetentionPolicy& policy);
  void batch_ended(std::optional<Timestamp> now);
  [[nodiscard]] bool is_due() const { return is_due_; }
  /// `database` must be the same at each call. Unless `quiet`, a pass that fails logs a warning, once for each cause.
  void step(Connection& database, bool quiet);
  void skip_pass() { is_due_ = false; }

  /// Caps a binary, and the side database, at a third of the size limit, so that neither can evict all samples.
  [[nodiscard]] std::uint64_t max_part_bytes() const { return policy_ ? policy_->max_bytes / 3 : UINT64_MAX; }

 private:
  std::optional<RetentionPolicy> policy_;
  std::optional<Timestamp> now_;
  Retention::InUse in_use_;
  std::optional<Retention> retention_;  // made at the first step, since the database may open late
  bool is_due_ = false;
  std::string last_warning_;
};

}  // namespace cfgprof
