#include <deque>
#include <thread>

#include "storage/clickhouse/selected_rows.h"
#include "storage/clickhouse/tables.h"
#include "test_fleet.h"

namespace cfgprof::test {
namespace {

/// A fleet, and one SQLite file of all that it has shipped.
class MirroredFleet {
 public:
  explicit MirroredFleet(std::string_view database) : fleet_(database) {
    for (int number = 0; number < 4; ++number) hosts_.emplace_back(fmt::format("host{}", number));
  }

  [[nodiscard]] ClickHouseClient& client() const { return *fleet_.client; }

  /// Returns the inserts of one more shipment. It counts as shipped, but nothing is sent.
  std::vector<EncodedInsert> pack(int number, Timestamp start) {
    Host& host = hosts_.at(number);
    for (int flush = 0; flush < 2; ++flush) {
      Batch batch = batch_of(random_, number, start + (flush * 10s));
      for (EvidenceGroup& group : batch.evidence.groups) {
        if (number > 0) group.labels["command"] = flush == 0 ? kOddText : "";
      }
      must(whole_.add_batch(host.run, host.sequence, batch));
      host.flush(batch);
    }
    must(host.spool.pack_flushes());
    std::vector<EncodedInsert> inserts;
    const auto keep = [&](const EncodedInsert& insert) { return inserts.push_back(insert), Result<>(); };
    while (must(host.spool.send_oldest(keep))) continue;
    while (must(host.spool.upload_pending_functions(client(), true))) continue;
    return inserts;
  }

  void send(std::span<const EncodedInsert> inserts) {
    for (const EncodedInsert& insert : inserts) must(client().insert(insert));
    sent_.insert(sent_.end(), inserts.begin(), inserts.end());
  }
  void ship_all(Timestamp start) {
    for (int number = 0; number < std::ssize(hosts_); ++number) send(pack(number, start));
  }
  void resend() {
    for (const EncodedInsert& insert : sent_) must(client().insert(insert));
  }

  /// A roll-up gives up the times within a day.
  void check(const Selection& selection, bool with_times) {
    const auto lines_of = [&](EvidenceReader& reader) {
      std::vector<std::string> lines = answers(reader, selection, true);
      std::erase_if(lines, [&](const std::string& line) {
        return !with_times && (line.starts_with("build ") || line.starts_with("history "));
      });
      return lines;
    };
    const std::vector<std::string> ours = lines_of(*must(open_fleet_reader(fleet_.access)));
    CHECK(ours.size() > 100);
    check_same(ours, lines_of(*must(open_sqlite_reader(whole_.connection().path()))));
  }

  [[nodiscard]] bool uses_sums(const Selection& selection) const {
    return must(must(RowChooser::open(client()))->evidence_with_sums(selection)).size() == 2;
  }

 private:
  Fleet fleet_;
  std::mt19937_64 random_ = seeded();
  TempDir folder_;
  SqliteWriter whole_ = must(SqliteWriter::open(folder_ / "whole.db"));
  std::deque<Host> hosts_;
  std::vector<EncodedInsert> sent_;
};

TEST_CASE("a roll-up keeps every count, whatever is resent or late", "[.server]") {
  MirroredFleet fleet("rolled");
  for (const Nanoseconds start : {-90min, -30min, 30min, 200min}) fleet.ship_all(kMidnight + start);
  const Selection of_host{.labels = {{"host", "0"}}};
  const Selection within_day{.since = kMidnight + 1min};
  // This one is interrupted before its last insert.
  const std::vector<EncodedInsert> slow = fleet.pack(1, kMidnight + 5h);
  fleet.send(std::span(slow).first(slow.size() - 1));

  const RolledUp first = must(roll_up_tables(fleet.client(), 24h, 10min));
  CHECK(first.days == 2);
  CHECK(first.deleted_days == 0);
  fleet.send(std::span(slow).last(1));
  fleet.check(within_day, false);

  CHECK(must(roll_up_tables(fleet.client(), 24h, 10min)).days == 0);
  fleet.send(fleet.pack(0, kMidnight + 6h));
  const RolledUp second = must(roll_up_tables(fleet.client(), 24h, 0s));
  CHECK(second.days == 1);
  CHECK(second.deleted_days == 2);
  CHECK(fleet.uses_sums({}));
  fleet.check({}, false);

  fleet.resend();
  CHECK(must(roll_up_tables(fleet.client(), 24h, 10min)).days == 0);
  fleet.check(of_host, false);

  // Another job took the first round too, but finished later.
  std::this_thread::sleep_for(1s);
  const std::uint64_t loser = kFirstRollUpId + 1;
  constexpr std::string_view kColumns =
      "kind, module, other_module, start_time, end_time, run, series, source, event, unit, label_keys, label_values, "
      "count, weight, firsts, seconds, counts, traces, misses, weights";
  must(
      fleet.client().execute_insert(fmt::format("INSERT INTO rolled.evidence ({0}, sequence) SELECT {0}, {1} FROM "
                                                "rolled.evidence WHERE sequence >= {2} AND start_time = {3}",
                                                kColumns, loser, kFirstRollUpId, nanoseconds_of(kMidnight))));
  must(fleet.client().execute_insert(fmt::format("INSERT INTO rolled.roll_ups (start_time, id) SELECT toInt64({}), {}",
                                                 nanoseconds_of(kMidnight), loser)));
  fleet.check(within_day, false);
}

TEST_CASE("the fleet's sums give the same answers as its rows, and give way to a late shipment", "[.server]") {
  MirroredFleet fleet("summed");
  const Timestamp hour = std::chrono::floor<std::chrono::hours>(std::chrono::system_clock::now()) - 2h;
  for (const Nanoseconds start : {-300min, 1min, 25min, 31min, 119min}) fleet.ship_all(hour + start);
  const Selection recent{.since = hour + 20min};
  const Selection of_command{.until = hour + 30min, .labels = {{"command", kOddText}}};
  CHECK(!fleet.uses_sums({}));

  CHECK(must(roll_up_tables(fleet.client(), 24h, 10min)).periods >= 4);
  for (const Selection& selection : {Selection{}, recent, of_command}) {
    CHECK(fleet.uses_sums(selection));
    fleet.check(selection, selection.labels.empty());  // a shipment's times are those of all its labels
  }
  CHECK(!fleet.uses_sums({.labels = {{"host", "1"}}}));

  const Selection of_period{.since = hour + 20min, .until = hour + 30min};
  fleet.resend();
  CHECK(fleet.uses_sums(of_period));
  fleet.send(fleet.pack(2, hour + 22min));
  CHECK(!fleet.uses_sums(of_period));
  fleet.check({}, true);

  std::this_thread::sleep_for(1s);  // of two sums of a period, the later counts
  must(roll_up_tables(fleet.client(), 24h, 0s));
  CHECK(fleet.uses_sums(of_period));
  fleet.check({}, true);
}

}  // namespace
}  // namespace cfgprof::test
