#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>

#include "daemon/network/messages.h"
#include "serve/http_server.h"

namespace cfgprof {

/// Who may use the monitoring routes. Without a token, it is those who may read the database: root, the daemon's user
/// and the members of its group.
Access monitoring_access(std::optional<std::string> token);

/// The HTTP routes of `cfgprofd --listen`: metrics, health and pprof profiles. docs/reference/production/metrics.md
/// describes them.
class MonitoringSite {
 public:
  MonitoringSite(std::string database, bool ships) : database_(std::move(database)), ships_(ships) {}

  void update(CollectorState state);
  Routes routes();

 private:
  CollectorState state();
  Reply metrics();
  Reply health();
  Reply profile(const QueryFields& query);
  std::string hot_functions();
  void rank_functions();

  std::string database_;
  bool ships_;
  std::atomic<int> waiting_profiles_ = 0;

  std::mutex mutex_;  // guards the members below
  std::condition_variable updated_;
  CollectorState state_;
  std::string hot_function_metrics_;
  std::string last_ranking_error_;
  Nanoseconds rank_again_at_{};
  std::shared_future<void> ranking_;
};

}  // namespace cfgprof
