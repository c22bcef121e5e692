#include "daemon/network/monitoring_site.h"

#include <grp.h>
#include <pwd.h>
#include <sys/resource.h>

#include <filesystem>
#include <thread>

#include "base/clocks.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/log.h"
#include "daemon/config/settings.h"
#include "daemon/network/metrics.h"
#include "daemon/network/profile_reader.h"
#include "options/values.h"
#include "storage/ship/spool.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

// Long enough for a reload, which can wait for two busy timeouts on a locked database.
constexpr Nanoseconds kMaxStateAge = 30s;
constexpr std::uint64_t kDefaultProfileSeconds = 30;
constexpr std::uint64_t kMaxProfileSeconds = 60;
constexpr std::chrono::seconds kMaxWaitForFlush{10};
constexpr int kMaxWaitingProfiles = 4;  // the server's other threads stay free for metrics
constexpr Nanoseconds kRankedSpan = 5min;
constexpr std::chrono::seconds kMaxWaitForRanking{2};
// The pause between rankings is this many times the CPU time of the last, so that ranking costs about 0.2% of a CPU.
constexpr int kPausePerRankingTime = 500;

/// Why the collector is unhealthy, or empty if it is healthy.
std::string_view health_problem(const CollectorState& state) {
  if (monotonic_time() - state.alive_at > kMaxStateAge) return "the collector does not respond";
  return state.storing ? "" : "the database cannot be written";
}

std::uint64_t size_on_disk(const std::string& database) {
  std::uint64_t bytes = 0;
  for (const char* suffix : {"", kWalSuffix}) {
    std::error_code missing;
    const std::uintmax_t size = std::filesystem::file_size(real_path(database) + suffix, missing);
    bytes += missing ? 0 : size;
  }
  return bytes;
}

Nanoseconds cpu_time_with_readers() {
  rusage used{};
  ::getrusage(RUSAGE_CHILDREN, &used);
  return read_clock(CLOCK_PROCESS_CPUTIME_ID) + std::chrono::seconds(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         std::chrono::microseconds(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

std::optional<std::chrono::seconds> seconds_in(const QueryFields& query) {
  const auto given = query.find("seconds");
  const std::uint64_t seconds =
      given == query.end() ? kDefaultProfileSeconds : parse_whole_number(given->second).value_or(0);
  if (seconds == 0 || seconds > kMaxProfileSeconds) return std::nullopt;
  return std::chrono::seconds(seconds);
}

}  // namespace

Access monitoring_access(std::optional<std::string> token) {
  // The kubelet and load balancers probe without a token, and the reply says nothing of what runs here.
  Access access{.token = std::move(token), .paths_for_all_users = {"/healthz"}};
  if (!runs_as_service()) return access;
  // getgrgid and getpwnam are safe here, since only the child's main thread calls them.
  const group* own = ::getgrgid(::getegid());
  for (char* const* member = own == nullptr ? nullptr : own->gr_mem; member != nullptr && *member != nullptr;
       ++member) {
    if (const passwd* user = ::getpwnam(*member)) access.users.insert(user->pw_uid);
  }
  return access;
}

void MonitoringSite::update(CollectorState state) {
  const std::scoped_lock lock(mutex_);
  state_ = std::move(state);
  updated_.notify_all();
}

CollectorState MonitoringSite::state() {
  const std::scoped_lock lock(mutex_);
  return state_;
}

Routes MonitoringSite::routes() {
  return {{"/metrics", [this](const QueryFields&) { return metrics(); }},
          {"/healthz", [this](const QueryFields&) { return health(); }},
          {"/debug/pprof/profile", [this](const QueryFields& query) {
             Reply reply =
                 ++waiting_profiles_ > kMaxWaitingProfiles
                     ? plain_reply(503, fmt::format("At most {} profiles are taken at once.", kMaxWaitingProfiles))
                     : profile(query);
             --waiting_profiles_;
             return reply;
           }}};
}

Reply MonitoringSite::health() {
  const CollectorState now = state();
  if (const std::string_view problem = health_problem(now); !problem.empty()) return plain_reply(503, problem);
  return plain_reply(200, now.paused ? "paused" : "ok");
}

Reply MonitoringSite::metrics() {
  const CollectorState now = state();
  std::string text = collector_metrics(now, health_problem(now).empty()) +
                     resource_metrics(size_on_disk(database_), cpu_time_with_readers());
  // While the database fails, reading it may wait for longer than a scrape does.
  if (ships_ && now.storing) {
    if (const auto spool = summarise_spool(database_).value_or(std::nullopt)) text += spool_metrics(*spool);
  }
  if (now.stored_until != Timestamp()) text += hot_functions();
  return {200, "text/plain; version=0.0.4; charset=utf-8", std::move(text)};
}

std::string MonitoringSite::hot_functions() {
  std::unique_lock lock(mutex_);
  if (monotonic_time() >= rank_again_at_) {
    rank_again_at_ = Nanoseconds::max();
    const auto fresh = std::async(std::launch::async, [this] { rank_functions(); }).share();
    ranking_ = fresh;  // keep a reference, since destroying the last one would wait for the thread
    lock.unlock();
    fresh.wait_for(kMaxWaitForRanking);
    lock.lock();
  }
  return hot_function_metrics_;
}

void MonitoringSite::rank_functions() {
  const Nanoseconds before = cpu_time_with_readers();
  const Result<std::string> ranked =
      read_profile(database_, ProfileView::HotFunctions, std::chrono::system_clock::now() - kRankedSpan);
  const Nanoseconds pause = kPausePerRankingTime * (cpu_time_with_readers() - before);
  const std::scoped_lock lock(mutex_);
  const std::string error = ranked ? "" : ranked.error().message;
  if (std::exchange(last_ranking_error_, error) != error && !ranked) {
    log_warning("/metrics lacks the hottest functions: " + error);
  }
  hot_function_metrics_ = ranked.value_or("");
  rank_again_at_ =
      monotonic_time() + std::clamp<Nanoseconds>(pause, hot_function_metrics_.empty() ? 1s : 1min, kRankedSpan);
}

Reply MonitoringSite::profile(const QueryFields& query) {
  const std::optional<std::chrono::seconds> seconds = seconds_in(query);
  if (!seconds)
    return plain_reply(400, fmt::format("seconds must be a whole number from 1 to {}.", kMaxProfileSeconds));
  const Timestamp since = std::chrono::system_clock::now();
  std::this_thread::sleep_for(*seconds);
  {
    std::unique_lock lock(mutex_);
    updated_.wait_for(lock, kMaxWaitForFlush, [&] { return state_.stored_until > since || state_.paused; });
  }
  Result<std::string> pprof = read_profile(database_, ProfileView::Pprof, since);
  if (!pprof) return plain_reply(503, pprof.error().message);
  return {200, "application/octet-stream", std::move(*pprof)};
}

}  // namespace cfgprof
