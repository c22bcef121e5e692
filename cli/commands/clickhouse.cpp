#include <memory>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "options/time_values.h"
#include "options/values.h"
#include "storage/clickhouse/tables.h"

namespace cfgprof {
namespace {

enum class Job : std::uint8_t { SetUp, Prune };

struct ClickHouseSettings {
  Job job = Job::SetUp;
  std::string url;
  std::optional<std::string> cluster;
  std::optional<Nanoseconds> max_age;
};

Result<> set_up(ClickHouseClient& client, const std::optional<std::string>& cluster) {
  ASSIGN_OR_RETURN(const SetUp done, set_up_tables(client, cluster));
  std::string_view verb = done.version_before == 0 ? "created" : "migrated";
  if (done.version_before == done.version) verb = "found";
  log_note("{} the tables of {}, at version {}", verb, client.name(), done.version);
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
  if (prunes && settings.cluster) return wrong_usage("--cluster is for setup; prune each server of a cluster in turn");
  if (prunes != settings.max_age.has_value()) {
    return wrong_usage(prunes ? "prune needs --max-age, such as 30d" : "--max-age is for prune");
  }
  // A bare "30" means seconds, and would delete nearly everything.
  if (prunes && *settings.max_age < std::chrono::days(1)) return wrong_usage("--max-age must be at least 1d");
  ASSIGN_OR_RETURN(ClickHouseAccess access, access_from_environment(settings.url));
  ASSIGN_OR_RETURN(const auto client, ClickHouseClient::open(std::move(access)));
  RETURN_IF_ERROR(prunes ? prune(*client, *settings.max_age) : set_up(*client, settings.cluster));
  return 0;
}

}  // namespace

void add_clickhouse_command(Command& program) {
  const auto settings = std::make_shared<ClickHouseSettings>();
  Command command = program.subcommand("clickhouse", "Create, migrate or prune a fleet's tables in ClickHouse");
  const Choices<Job> jobs{{"setup", Job::SetUp}, {"prune", Job::Prune}};
  command.option({.names = "JOB", .value_name = jobs.words(), .help = "setup or prune", .required = true},
                 settings->job, jobs);
  command.option(
      {.names = "--db", .value_name = "URL", .help = "http[s]://[USER@]HOST:PORT[/DATABASE]", .required = true},
      settings->url, [](const std::string& url) { return check_clickhouse_url(url).map([&] { return url; }); });
  command.option({"--cluster", "NAME", "setup: make this server a shard of that cluster"}, settings->cluster,
                 parse_name);
  command.option({"--max-age", "TIME", "prune: delete samples older than this, in whole days"}, settings->max_age,
                 parse_duration);
  command.examples(
      "  cfgprof clickhouse setup --db http://localhost:8123\n"
      "  cfgprof clickhouse prune --db http://localhost:8123 --max-age 30d");
  command.on_run([settings] { return run_clickhouse(*settings); });
}

}  // namespace cfgprof
