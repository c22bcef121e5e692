#include "daemon/service/service.h"

#include <poll.h>

#include <utility>

#include "base/clocks.h"
#include "base/log.h"
#include "base/process/signal_watch.h"
#include "base/text.h"
#include "collect/session/collector.h"
#include "daemon/network/supervisor.h"
#include "daemon/service/systemd.h"
#include "ingest/record/recording.h"
#include "storage/sqlite/daemon_mark.h"

namespace cfgprof {
namespace {

std::string targets_text(const CollectOptions& options) {
  std::string text;
  for (const pid_t pid : options.pids) text += fmt::format("{}process {}", text.empty() ? "" : ", ", pid);
  for (const std::string& cgroup : options.cgroups)
    text += fmt::format("{}cgroup {}", text.empty() ? "" : ", ", cgroup);
  return (text.empty() ? "the whole machine" : text) + (options.rules.empty() ? "" : " as the rules allow");
}

void report_kept_settings(const Error& cause) { log_error("keeping the old settings: " + cause.message); }

/// Ends start-up or a reload. `status` is what `systemctl status` shows.
void notify_ready(std::string_view status) { notify_systemd("READY=1\nSTATUS=" + printable(status)); }

/// The daemon's main loop. Each set of settings gives one run, or one pause, which lasts until a reload or a stop.
class Service {
 public:
  Service(const std::string& database, const SettingsLoader& load)
      : database_(database), load_(load), mark_(database) {}

  Result<> run() {
    if (!signals_.descriptor().is_open()) return fail_errno("cannot watch for signals");
    ASSIGN_OR_RETURN(Settings settings, load_());
    ASSIGN_OR_RETURN(processes_, watch_processes(settings.collect.pids));
    ends_with_processes_ = !settings.collect.pids.empty() && settings.collect.cgroups.empty();
    while (true) {
      if (Result<> done = settings.paused ? stay_paused(settings) : sample(settings); !done) {
        if (!fallback_) return done;
        report_kept_settings(done.error());
        // Keep the new rules even so, since a process that the user has just excluded must not be sampled.
        fallback_->collect.rules = std::move(settings.collect.rules);
        settings = *std::exchange(fallback_, std::nullopt);
      } else if (pending_ && !stopping_) {
        fallback_ = std::exchange(settings, *std::exchange(pending_, std::nullopt));
      } else {
        if (!stopping_ && processes_have_ended()) log_note("exiting, since its processes have ended");
        return {};
      }
    }
  }

 private:
  bool processes_have_ended() const { return ends_with_processes_ && living(processes_).empty(); }

  Result<> sample(const Settings& settings) {
    CollectOptions options = settings.collect;
    if (!status_.empty()) {  // targets may have gone since the first start
      options.pids = living(processes_);
      if (processes_have_ended()) return {};
      options.awaits_cgroups = true;
    }
    options.supervisor = {signals_.descriptor().get(), [this] { return handle_events(); }};
    const auto started = [&](SourceKind source) {
      announce(fmt::format("sampling {} ({}) into {}, within {:g}% overhead", targets_text(options), name_of(source),
                           database_, 100 * options.overhead),
               settings, source);
    };
    const DaemonRun daemon{.retention = settings.retention,
                           .shipping_interval = settings.network.ships()
                                                    ? std::optional(settings.network.shipping.interval)
                                                    : std::nullopt,
                           .on_status = [this](const RunStatus& run) { update_state(run); },
                           .other_cpu_time = [this] { return network_.cpu_time(); }};
    const auto finishing = [this](std::string_view /*what*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {
      ping_watchdog();
    };
    const Result<Recording> recording = record_into(database_, options, "cfgprofd", started, finishing, daemon);
    if (recording) update_state(*recording);
    earlier_totals_ = state_.totals;
    if (!recording) return Failure(recording.error());
    log_note((pending_ && !stopping_ ? "reloading after " : "stopped after ") +
             recording_summary(*recording, database_));
    return {};
  }

  Result<> stay_paused(const Settings& settings) {
    constexpr int kStepMilliseconds = 250;  // as often as the collector's loop, to keep pinging the watchdog
    announce("paused: nothing is sampled", settings, std::nullopt);
    pollfd waiting{.fd = signals_.descriptor().get(), .events = POLLIN};
    while (handle_events() && !processes_have_ended()) ::poll(&waiting, 1, kStepMilliseconds);
    return {};
  }

  void update_state(const RunStatus& run) {
    state_.totals = earlier_totals_;
    state_.totals += run.totals;
    state_.storing = run.samples_stored;
    state_.stored_until = run.stored_until == Timestamp() ? state_.stored_until : run.stored_until;
    if (run.sources.empty()) return;
    const auto used = std::ranges::find_if(run.sources, &SourceVerdict::usable);
    state_.source = used == run.sources.end() ? std::nullopt : std::optional(used->kind);
  }

  void publish_state() {
    state_.alive_at = monotonic_time();
    network_.publish(state_);
  }

  /// Tells the log, `cfgprof status`, the network child and systemd that these settings are now in effect.
  void announce(std::string status, const Settings& settings, std::optional<SourceKind> source) {
    state_.paused = settings.paused;
    state_.storing = state_.storing || settings.paused;
    state_.source = source;
    state_.overhead_limit = settings.collect.overhead;
    if (const auto other = is_marked_ ? std::nullopt : find_daemon(database_)) {
      log_warning("cfgprofd {} writes this database too; whatever both sample is counted twice", other->pid);
    }
    const Result<> shown = mark_.show(settings.paused);
    is_marked_ = shown.has_value();
    if (!shown) log_warning("`cfgprof status` will not see this daemon for now: " + shown.error().message);
    status_ = std::move(status);
    fallback_.reset();
    log_note(status_);
    publish_state();
    network_.configure(settings.network);
    notify_ready(status_);
  }

  /// Called several times a second. Returns false when the current run or pause must end.
  bool handle_events() {
    ping_watchdog();
    publish_state();
    if (!is_marked_) is_marked_ = mark_.show(state_.paused).has_value();
    while (const std::optional<SignalWatch::Signal> signal = signals_.next()) {
      if (signal->number != SIGHUP) {
        stopping_ = true;
        notify_systemd("STOPPING=1");
      } else if (!stopping_) {
        reload();
      }
    }
    return !stopping_ && !pending_;
  }

  /// Call it only from the main loop, so that systemd detects a hang there.
  void ping_watchdog() {
    if (monotonic_time() < next_ping_) return;
    const std::optional<std::chrono::microseconds> limit = watchdog_limit();
    if (!limit) return;
    notify_systemd("WATCHDOG=1");
    next_ping_ = monotonic_time() + *limit / 4;
  }

  void reload() {
    notify_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", monotonic_time() / std::chrono::microseconds(1)));
    if (Result<Settings> loaded = load_()) {
      pending_ = std::move(*loaded);
    } else {
      report_kept_settings(loaded.error());
      if (!pending_) notify_ready(status_);
    }
  }

  const std::string& database_;
  const SettingsLoader& load_;
  SignalWatch signals_{{SIGINT, SIGTERM, SIGHUP}};
  Nanoseconds next_ping_{};
  DaemonMark mark_;
  bool is_marked_ = false;
  WatchedProcesses processes_;  // those named with --pid, across reloads and pauses
  bool ends_with_processes_ = false;
  NetworkSupervisor network_;
  CollectorState state_;
  CollectionTotals earlier_totals_;
  std::string status_;                // empty until the first start
  std::optional<Settings> pending_;   // loaded, and waiting for the present run to end
  std::optional<Settings> fallback_;  // the last settings that worked, kept until the new ones have started
  bool stopping_ = false;
};

}  // namespace

Result<> run_service(const std::string& database, const SettingsLoader& load) { return Service(database, load).run(); }

}  // namespace cfgprof
