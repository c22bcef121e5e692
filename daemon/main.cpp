#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "base/files/private_file.h"
#include "base/log.h"
#include "base/process/environment.h"
#include "daemon/config/config_file.h"
#include "daemon/config/setting_values.h"
#include "daemon/config/settings.h"
#include "daemon/network/child.h"
#include "daemon/network/profile_reader.h"
#include "daemon/service/service.h"
#include "ingest/code/sandboxed_analyser.h"
#include "ingest/stacks/sandboxed_unwinder.h"
#include "options/collect_options.h"
#include "options/command_line.h"
#include "options/values.h"
#include "storage/ship/spool_limits.h"

namespace cfgprof {
namespace {

constexpr const char* kDefaultConfig = CFGPROF_SYSCONFDIR "/cfgprof/cfgprofd.toml";

struct Arguments {
  std::string config;  // empty if no file is named and the default one has never been found
  bool check_config = false;
  CollectArguments collect;
  std::optional<Nanoseconds> flush_interval;
  std::optional<ListenAddress> listen;
  std::string token_file;
};

/// Options on the command line override the configuration file.
void override_settings(Settings& settings, const Arguments& arguments, const Command& daemon) {
  if (daemon.was_given("--listen")) settings.network.listen = arguments.listen;
  if (daemon.was_given("--token-file")) settings.token_file = arguments.token_file;
  CollectOptions& options = settings.collect;
  const CollectArguments& given = arguments.collect;
  options.pids = given.pids;
  options.cgroups = given.cgroups;
  if (daemon.was_given("--source")) options.source = given.source;
  if (daemon.was_given("--event")) options.event = given.event;
  if (given.without_stacks) options.stacks = false;
  options.overhead = given.overhead.value_or(options.overhead);
  options.flush_interval = arguments.flush_interval.value_or(options.flush_interval);
  for (const auto& [key, value] : given.labels) options.labels[key] = value;
}

/// Checks combinations of settings, and warns of labels that replace automatic ones.
Result<> check_settings(const CollectOptions& options, const std::string& config, const Command& daemon) {
  const auto named = [&](const std::string& key) {
    return daemon.was_given("--" + key) ? "--" + key : fmt::format("`{}` in {}", key, config);
  };
  if (!options.event.empty() && options.source && !takes_event(*options.source)) {
    return fail("the {} source takes no event. Leave out {}, or set {} to hardware", name_of(*options.source),
                named("event"), named("source"));
  }
  if (const auto host = options.labels.find("host"); host != options.labels.end()) {
    log_note("samples are labelled host={}, in place of this machine's name", host->second);
  }
  for (const auto& [key, usual] : {std::pair("command", "each process's name"), std::pair("namespace", "each pod's"),
                                   std::pair("workload", "each pod's")}) {
    if (const auto given = options.labels.find(key); given != options.labels.end()) {
      log_warning("samples are labelled {}={}, in place of {}. To keep those, choose another key", key, given->second,
                  usual);
    }
  }
  return {};
}

/// A container has a host name of its own, and one configuration serves all the nodes of a cluster.
Result<> take_host_from_environment(Labels& labels) {
  const std::string host = environment("CFGPROF_HOST");
  if (host.empty() || labels.contains("host")) return {};
  const Result<> added = add_label(labels, fmt::format("host={}", host));
  return added ? added : fail("CFGPROF_HOST: {}", added.error().message);
}

Result<Settings> load_settings(Arguments& arguments, const Command& daemon) {
  // Once found, the default file stays required, so that deleting it cannot silently lift its exclusion rules.
  if (arguments.config.empty() && (::access(kDefaultConfig, F_OK) == 0 || errno != ENOENT)) {
    arguments.config = kDefaultConfig;
  }
  Settings settings;
  if (!arguments.config.empty()) {
    ASSIGN_OR_RETURN(settings, read_config_file(arguments.config));
  }
  override_settings(settings, arguments, daemon);
  RETURN_IF_ERROR(check_settings(settings.collect, arguments.config, daemon));
  RETURN_IF_ERROR(take_host_from_environment(settings.collect.labels));
  settings.collect.labels_cgroups = true;
  settings.network.shipping.max_spool_bytes = spool_share_of(settings.retention.max_bytes);
  settings.network.database = arguments.collect.database;
  RETURN_IF_ERROR(read_secrets(settings));
  return settings;
}

Result<int> run(Arguments& arguments, const Command& daemon) {
  if (arguments.check_config) {
    RETURN_IF_ERROR(load_settings(arguments, daemon));
    log_note(arguments.config.empty() ? fmt::format("there is no {}, so the defaults hold", kDefaultConfig)
                                      : arguments.config + " is valid");
    return 0;
  }
  if (runs_as_service()) share_private_files_with_group();
  RETURN_IF_ERROR(run_service(arguments.collect.database, [&] { return load_settings(arguments, daemon); }));
  return 0;
}

void define(Command& daemon) {
  const auto arguments = std::make_shared<Arguments>();
  daemon.option({"--config", "FILE", fmt::format("The configuration, read again at SIGHUP [{}]", kDefaultConfig)},
                arguments->config, parse_text);
  daemon.flag("--check-config", "Only check the configuration", arguments->check_config);
  add_collect_options(daemon, arguments->collect);
  daemon.option({"--flush-interval", "TIME", "Samples are written within this time [10s]"}, arguments->flush_interval,
                parse_interval);
  daemon.option({"--listen", "HOST:PORT", "Serve /metrics, /healthz and /debug/pprof/profile [off]"}, arguments->listen,
                parse_listen);
  daemon.option({"--token-file", "FILE", "Require this token, except at /healthz; needed beyond loopback"},
                arguments->token_file, parse_text);
  daemon.on_run([arguments, &daemon] { return run(*arguments, daemon); });
}

}  // namespace
}  // namespace cfgprof

int main(int argc, char** argv) {
  cfgprof::run_if_started_as_child(argv[0], {cfgprof::SandboxedAnalyser::kChild, cfgprof::SandboxedUnwinder::kChild,
                                             cfgprof::kNetworkChild, cfgprof::kProfileReader});
  return cfgprof::run_main(
      argc, argv, "cfgprofd",
      "Samples branches until it is stopped: of the whole machine, unless given --pid or --cgroup.", cfgprof::define);
}
