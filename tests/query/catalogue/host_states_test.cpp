#include "query/summary/host_states.h"

#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/sqlite_writer.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

/// One daemon with a budget of 2%, which reports every 10 minutes.
class OneDaemon {
 protected:
  /// Adds batches of a host with one busy CPU.
  void run_for(std::chrono::minutes time, double overhead, std::uint64_t lost_of_100 = 0) {
    const RunName run{"run", "cfgprofd", "web", {.budget = 0.02, .max_delay = 10min}};
    for (const Timestamp end = now_ + time; now_ < end; now_ += 10min) {
      must(store_.add_batch(run, sequence_++,
                            {.window = {now_, now_ + 10min},
                             .totals = {.kept = 100 - lost_of_100,
                                        .dropped = {{"lost", lost_of_100}},
                                        .profiled_cpu = 10min,
                                        .added_cpu = std::chrono::duration_cast<Nanoseconds>(overhead * 10min)}}));
    }
  }

  [[nodiscard]] std::vector<JudgedHost> hosts_after(Nanoseconds pause, bool only_last_hour = false) const {
    const Selection selection{.since = only_last_hour ? std::optional(now_ + pause - 1h) : std::nullopt};
    return must(judge_hosts(*must(open_sqlite_reader(folder_ / "db")), selection, now_ + pause));
  }
  [[nodiscard]] std::string_view state_after(Nanoseconds pause) const {
    return name_of(hosts_after(pause).at(0).state);
  }

 private:
  TempDir folder_;
  SqliteWriter store_ = must(SqliteWriter::open(folder_ / "db"));
  Timestamp now_{24h * 20'000};
  std::uint64_t sequence_ = 0;
};

TEST_CASE_METHOD(OneDaemon, "a host is judged by its own budget, and by its last half hour") {
  run_for(24h, 0.018);
  CHECK(state_after(0s) == "ok");
  run_for(30min, 0.03);
  CHECK(state_after(0s) == "over-budget");
  run_for(30min, 0.018, 10);
  CHECK(state_after(0s) == "dropping");
  run_for(30min, 0.018);
  CHECK(state_after(0s) == "ok");
}

TEST_CASE_METHOD(OneDaemon, "a host is silent once it has missed two reports, and is missed for a week") {
  run_for(1h, 0.01);
  CHECK(state_after(20min) == "ok");
  CHECK(state_after(22min) == "silent");
  CHECK(state_after(24h * 30) == "silent");
  const std::vector<JudgedHost> missed = hosts_after(24h * 6, true);
  REQUIRE(missed.size() == 1);
  CHECK(missed[0].state == HostState::Silent);
  CHECK(missed[0].sums.kept == 0);
  CHECK(hosts_after(24h * 8, true).empty());
}

}  // namespace
}  // namespace cfgprof::test
