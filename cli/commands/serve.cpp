#include <poll.h>

#include <memory>

#include "base/log.h"
#include "base/process/signal_watch.h"
#include "base/process/users.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/graph_output.h"
#include "options/time_values.h"
#include "options/values.h"
#include "serve/dashboard_site.h"
#include "serve/explorer_site.h"

namespace cfgprof {
namespace {

constexpr std::uint16_t kDefaultPort = 8377;

struct ServeSettings {
  Query query;
  ListenAddress address{"127.0.0.1", kDefaultPort};
  Access access;
  GraphOutput output;
};

Result<int> serve_until_interrupted(const ServeSettings& settings) {
  constexpr int kSnapshotCheckMilliseconds = 1000;
  RETURN_IF_ERROR(Catalogue::open(settings.query));
  SignalWatch signals({SIGINT, SIGTERM});  // before any thread starts, so that all of them block these
  const RequestQuery query(settings.query, parse_time);
  ExplorerSite site(query, settings.output.view, settings.output.infrequent_share);
  Routes routes = site.routes();
  routes.merge(dashboard_routes(query));
  const Result<HttpServer> server = HttpServer::start(settings.address, settings.access, std::move(routes));
  if (!server) return fail("{}; choose another port with --listen, or 0 for any free one", server.error().message);
  log_note("serving {0} until interrupted: the explorer at {1} and the dashboard at {1}dashboard",
           settings.query.database, server->address().url());

  pollfd interruption{.fd = signals.descriptor().get(), .events = POLLIN};
  while (::poll(&interruption, 1, kSnapshotCheckMilliseconds) <= 0) site.release_old_snapshot();
  return 0;
}

Result<int> run_serve(ServeSettings& settings) {
  constexpr std::uint16_t kMinUnprivilegedPort = 1024;
  if (!settings.address.is_loopback() && !settings.access.token) {
    return wrong_usage(
        fmt::format("{0} is not a loopback address, so it needs --token-file; or listen on 127.0.0.1:{1}, and reach "
                    "it from elsewhere with `ssh -L {1}:127.0.0.1:{1} HOST`",
                    settings.address.host, settings.address.port));
  }
  // Under sudo, the browser still runs as the user who called sudo.
  if (const std::optional<User> caller = sudo_caller()) settings.access.users.insert(caller->id);
  const std::uint16_t port = settings.address.port;
  return run_confined({.queries = {settings.query},
                       .runs_programs = true,
                       .listens = true,
                       .listens_on_low_port = port != 0 && port < kMinUnprivilegedPort},
                      [&] { return serve_until_interrupted(settings); });
}

}  // namespace

void add_serve_command(Command& program) {
  const auto settings = std::make_shared<ServeSettings>();
  Command command = program.subcommand("serve", "Show the explorer and the dashboard in a browser, live");
  command.option(
      {"--listen", "HOST:PORT",
       fmt::format("Where to listen; any but a loopback address needs a token [127.0.0.1:{}]", kDefaultPort)},
      settings->address, [](const std::string& text) { return parse_listen_address(tidied(text)); });
  command.option({"--token-file", "FILE", "Answer only requests that carry the token in this file"},
                 settings->access.token, read_token);
  add_query_options(command, settings->query);
  add_source_options(command, settings->query.debug);
  settings->output.add_view_options(command);
  command.examples(
      "  cfgprof serve\n"
      "  cfgprof serve --listen :9000 --label unit=nginx.service");
  command.on_run([settings] { return run_serve(*settings); });
}

}  // namespace cfgprof
