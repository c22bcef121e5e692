#include <memory>

#include "base/log.h"
#include "base/number_text.h"
#include "cli/commands/commands.h"
#include "options/time_values.h"
#include "options/values.h"
#include "storage/clickhouse/tables.h"

namespace cfgprof {
namespace {

enum class Job : std::uint8_t { SetUp, RollUp, Prune };

struct ClickHouseSettings {
  Job job = Job::SetUp;
  std::string url;
  std::optional<std::string> cluster;
  std::optional<Nanoseconds> max_age;
  std::optional<Nanoseconds> min_age;
  std::optional<Nanoseconds> grace;
};

Result<> set_up(ClickHouseClient& client, const std::optional<std::string>& cluster) {
  ASSIGN_OR_RETURN(const SetUp done, set_up_tables(client, cluster));
  std::string_view verb = done.version_before == 0 ? "created" : "migrated";
  if (done.version_before == done.version) verb = "found";
  log_note("{} the tables of {}, at version {}", verb, client.name(), done.version);
  return {};
}

Result<> roll_up(ClickHouseClient& client, const ClickHouseSettings& settings) {
  ASSIGN_OR_RETURN(const RolledUp done, roll_up_tables(client, settings.min_age.value_or(std::chrono::days(1)),
                                                       settings.grace.value_or(kUsualGrace)));
  log_note("rolled up {}, summed {} and deleted the replaced rows of {} in {}", counted(done.days, "day"),
           counted(done.periods, "period"), counted(done.deleted_days, "day"), client.name());
  return {};
}

Result<> prune(ClickHouseClient& client, Nanoseconds max_age) {
  ASSIGN_OR_RETURN(const Pruned pruned, prune_tables(client, std::chrono::system_clock::now() - max_age));
  log_note("deleted {} {} of samples and the code of {} {} from {}", pruned.days, pruned.days == 1 ? "day" : "days",
           pruned.builds, pruned.builds == 1 ? "build" : "builds", client.name());
  return {};
}

Result<int> run_clickhouse(const ClickHouseSettings& settings) {
  const bool prunes = settings.job == Job::Prune;
  if (settings.job != Job::SetUp && settings.cluster) {
    return wrong_usage(
        fmt::format("--cluster is for setup; {} each server of a cluster in turn", prunes ? "prune" : "roll up"));
  }
  if (settings.job != Job::RollUp && (settings.min_age || settings.grace)) {
    return wrong_usage(settings.min_age ? "--min-age is for roll-up" : "--grace is for roll-up");
  }
  // A bare number means seconds, and the times of day that a roll-up gives up do not come back.
  if (settings.min_age && *settings.min_age < std::chrono::hours(3))
    return wrong_usage("--min-age must be at least 3h");
  if (prunes != settings.max_age.has_value()) {
    return wrong_usage(prunes ? "prune needs --max-age, such as 30d" : "--max-age is for prune");
  }
  // A bare "30" means seconds, and would delete nearly everything.
  if (prunes && *settings.max_age < std::chrono::days(1)) return wrong_usage("--max-age must be at least 1d");
  ASSIGN_OR_RETURN(ClickHouseAccess access, access_from_environment(settings.url));
  ASSIGN_OR_RETURN(const auto client, ClickHouseClient::open(std::move(access)));
  if (settings.job == Job::SetUp) RETURN_IF_ERROR(set_up(*client, settings.cluster));
  if (settings.job == Job::RollUp) RETURN_IF_ERROR(roll_up(*client, settings));
  if (settings.max_age) RETURN_IF_ERROR(prune(*client, *settings.max_age));
  return 0;
}

}  // namespace

void add_clickhouse_command(Command& program) {
  const auto settings = std::make_shared<ClickHouseSettings>();
  Command command =
      program.subcommand("clickhouse", "Create, migrate, roll up or prune a fleet's tables in ClickHouse");
  const Choices<Job> jobs{{"setup", Job::SetUp}, {"roll-up", Job::RollUp}, {"prune", Job::Prune}};
  command.option({.names = "JOB", .value_name = jobs.words(), .help = "setup, roll-up or prune", .required = true},
                 settings->job, jobs);
  command.option(
      {.names = "--db", .value_name = "URL", .help = "http[s]://[USER@]HOST:PORT[/DATABASE]", .required = true},
      settings->url, [](const std::string& url) { return check_clickhouse_url(url).map([&] { return url; }); });
  command.option({"--cluster", "NAME", "setup: make this server a shard of that cluster"}, settings->cluster,
                 parse_name);
  command.option({"--min-age", "TIME", "roll-up: sum each host's days that ended this long ago [1d]"},
                 settings->min_age, parse_duration);
  command.option({"--grace", "TIME", "roll-up: keep replaced rows this long, for reports under way [10m]"},
                 settings->grace, parse_duration);
  command.option({"--max-age", "TIME", "prune: delete samples older than this, in whole days"}, settings->max_age,
                 parse_duration);
  command.examples(
      "  cfgprof clickhouse setup --db http://localhost:8123\n"
      "  cfgprof clickhouse roll-up --db http://localhost:8123\n"
      "  cfgprof clickhouse prune --db http://localhost:8123 --max-age 30d");
  command.on_run([settings] { return run_clickhouse(*settings); });
}

}  // namespace cfgprof
