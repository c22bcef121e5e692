// Usage: busy_month DATABASE DAYS CPUS stacks|no-stacks BUSIEST-PROGRAM LIBRARY PROGRAM...
//
// Writes what a daemon would have stored by now of a host with so many busy CPUs, and retains it as the daemon does.
// To save hours, the further past is written in longer batches: they hold the rows that the roll-up of their flushes
// would.

#include "base/clocks.h"
#include "busy_host.h"
#include "storage/sqlite/upkeep/retention.h"

namespace cfgprof::bench {
namespace {

using namespace std::chrono_literals;

Nanoseconds batch_length(Nanoseconds age) {
  if (age > 60h) return 12h;
  if (age > 3h) return 1h;
  return age > 5min ? 1min : 10s;
}

Result<> generate(const std::vector<std::string>& words) {
  ASSIGN_OR_RETURN(std::vector<Binary> binaries, load_all(std::span(words).subspan(4)));
  Host host(std::move(binaries), std::stod(words[2]), words[3] == "stacks");
  ASSIGN_OR_RETURN(SqliteWriter store, SqliteWriter::open(words[0]));
  Retention retention(store.connection(), [](const std::string& /*identity*/) { return false; });

  const Timestamp end = std::chrono::system_clock::now();
  std::uint64_t sequence = 0;
  std::uint64_t most_bytes = 0;
  Nanoseconds longest_step{};
  for (Timestamp now = std::chrono::floor<std::chrono::days>(end - (24h * std::stoi(words[1]))); now < end;) {
    if (now.time_since_epoch() % 24h == 0h) host.deploy();
    RETURN_IF_ERROR(host.store_code(store));
    const Timestamp start = std::exchange(now, now + batch_length(end - now));
    RETURN_IF_ERROR(store.add_batch({"generated", "cfgprofd", "busy"}, sequence++, host.run_for({start, now})));
    for (auto progress = Retention::Progress::More; progress == Retention::Progress::More;) {
      const Nanoseconds before = read_clock(CLOCK_THREAD_CPUTIME_ID);
      ASSIGN_OR_RETURN(progress, retention.step({}, now));
      longest_step = std::max(longest_step, read_clock(CLOCK_THREAD_CPUTIME_ID) - before);
    }
    ASSIGN_OR_RETURN(const Connection::FileState file, store.connection().file_state());
    most_bytes = std::max(most_bytes, file.bytes);
  }
  fmt::print("{} {}\n", most_bytes, std::chrono::duration<double>(longest_step).count());
  return {};
}

}  // namespace
}  // namespace cfgprof::bench

int main(int argc, char** argv) {
  const cfgprof::Result<> done =
      argc < 8 ? cfgprof::fail("too few arguments") : cfgprof::bench::generate({argv + 1, argv + argc});
  if (!done) fmt::print(stderr, "busy_month: {}\n", done.error().message);
  return done ? 0 : 1;
}
