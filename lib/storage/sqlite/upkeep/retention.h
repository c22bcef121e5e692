#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"
#include "storage/sqlite/connection.h"
#include "storage/sqlite/upkeep/roll_up.h"

namespace cfgprof {

/// How much data a daemon keeps. docs/reference/formats/database.md explains it.
struct RetentionPolicy {
  Nanoseconds max_age = std::chrono::days(30);
  std::uint64_t max_bytes = 1'000'000'000;

  friend bool operator==(const RetentionPolicy&, const RetentionPolicy&) = default;
};

/// Rolls up and prunes what daemons stored, in steps that are short enough to fit between two flushes. Each step is a
/// transaction and starts from what the database holds, so the work can stop anywhere.
class Retention {
 public:
  enum class Progress : std::uint8_t {
    More,
    Done,
    OverSize,  // done, but what may not be deleted exceeds `max_bytes`
  };
  /// Whether the collector still needs the stored code of the module with this identity.
  using InUse = std::function<bool(const std::string&)>;

  Retention(Connection& database, InUse in_use) : database_(database), in_use_(std::move(in_use)) {}

  /// Without `now`, as when the clock cannot be trusted, only the size limit is enforced.
  Result<Progress> step(const RetentionPolicy& policy, std::optional<Timestamp> now);

 private:
  Result<Progress> take_step(const RetentionPolicy& policy, std::optional<Timestamp> now);
  Result<> limit_paused_spool(const RetentionPolicy& policy, std::optional<Timestamp> now);
  Result<> prune(std::int64_t window);
  Result<std::optional<std::int64_t>> unused_module(bool is_unshipped);
  Result<bool> remove_unused();
  Result<std::optional<std::int64_t>> oldest_window(bool is_unshipped);
  Result<bool> drop_unshipped();
  Result<bool> bring_roll_up_forward(Timestamp now);
  Result<Progress> enforce_size_limit(std::uint64_t max_bytes, std::optional<Timestamp> now);

  Connection& database_;
  InUse in_use_;
  std::map<Period, Timestamp> roll_up_early_;  // to free space, windows before this time are rolled up now
  bool may_have_unused_ = false;
  bool has_warned_of_loss_ = false;  // of unshipped samples, since the last roll-up
  bool has_warned_of_paused_spool_ = false;
};

}  // namespace cfgprof
