#include <fmt/core.h>

#include "base/text.h"
#include "output/shared/wording.h"
#include "output/text/tables.h"

namespace cfgprof {
namespace {

std::string row(std::string_view name, std::string_view value) { return fmt::format("  {:<17} {}\n", name, value); }

std::string verdict_rows(std::span<const SourceVerdict> verdicts, std::string_view if_usable) {
  std::string text;
  for (const SourceVerdict& verdict : verdicts) {
    text += row(name_of(verdict.kind), fmt::format("{}{}{}", verdict.usable ? if_usable : "unavailable",
                                                   verdict.reason.empty() ? "" : ": ", printable(verdict.reason)));
  }
  return text;
}

std::string counts_row(std::string_view name, const NamedCounts& counts) {
  std::vector<std::string> parts;
  for (const auto& [reason, count] : counts) parts.push_back(grouped(count) + ' ' + printable(reason));
  return parts.empty() ? "" : row(name, joined(parts, ", "));
}

double seconds(Nanoseconds time) { return std::chrono::duration<double>(time).count(); }

std::string totals_rows(const CollectionTotals& totals, std::optional<Nanoseconds> start_up = {}) {
  std::string text =
      row("samples", fmt::format("{} kept, {} dropped", grouped(totals.kept), grouped(totals.dropped_count()))) +
      counts_row("dropped samples", totals.dropped) + counts_row("dropped branches", totals.dropped_branches) +
      counts_row("trace ends", totals.trace_ends) + counts_row("stack ends", totals.stack_ends);
  const double profiled = seconds(totals.profiled_cpu);
  const double added = seconds(totals.added_cpu);
  if (profiled > 0) {
    text += row("overhead", fmt::format("{:.2f}% ({:.3f} s added to {:.3f} s of CPU time, start-up included)",
                                        100 * added / profiled, added, profiled));
  }
  if (start_up)
    text +=
        row("start-up", fmt::format("{:.3f} s of the collector's CPU time, before sampling began", seconds(*start_up)));
  return text;
}

std::string run_section(const RunSummary& run, bool daemon_is_sampling) {
  const char* const unended =
      daemon_is_sampling && run.program == "cfgprofd" ? " (running)" : " (still running, or killed)";
  return fmt::format("\nLast run: {} on {}{}\n", printable(run.program), printable(run.host),
                     run.ended ? "" : unended) +
         row("time", window_text(run.window)) + verdict_rows(run.sources, "used") +
         totals_rows(run.totals, run.start_up_cpu);
}

std::string database_section(const DatabaseSummary& database, bool daemon_is_sampling) {
  return fmt::format("\nDatabase: {}\n", printable(database.path)) +
         row("size", fmt::format("{} bytes, schema version {}", grouped(database.bytes), database.schema_version)) +
         row("contents", counted(database.builds, "build") + ", " + counted(database.runs, "run")) +
         totals_rows(database.totals) + (database.last_run ? run_section(*database.last_run, daemon_is_sampling) : "");
}

std::string spool_section(const SpoolSummary& spool) {
  return "\nShipping to ClickHouse\n" +
         row("spool lag",
             fmt::format("{:.0f} s, with {} bytes waiting in the spool", seconds(spool.lag), grouped(spool.bytes))) +
         row("never shipped", counted(spool.lost_samples, "sample"));
}

std::string daemon_section(const std::optional<DaemonSummary>& daemon) {
  if (!daemon) return "\nDaemon: none is running for this database\n";
  return fmt::format("\nDaemon: {}{}\n", daemon->paused ? "paused by its configuration" : "sampling",
                     daemon->pid == 0 ? "" : fmt::format(" (process {})", daemon->pid));
}

}  // namespace

std::string status_text(const Status& status) {
  const char* const no_database = status.database_unreadable ? "\nDatabase: cannot be read\n" : "\nDatabase: none\n";
  // A user who may not read the database cannot tell whether a daemon writes to it either.
  const bool daemon_unknown = status.database_unreadable && !status.daemon;
  return "Sampling sources for this user, best first\n" + verdict_rows(status.sources, "available") +
         (daemon_unknown ? "" : daemon_section(status.daemon)) +
         (status.database ? database_section(*status.database, status.daemon && !status.daemon->paused) : no_database) +
         (status.spool ? spool_section(*status.spool) : "");
}

}  // namespace cfgprof
