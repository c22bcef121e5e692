#include <poll.h>

#include <memory>

#include "collect/signal_watch.h"
#include "commands.h"
#include "common/messages.h"
#include "common/values.h"
#include "graph_output.h"
#include "query_options.h"
#include "serve/explorer_site.h"

namespace cfgprof {
namespace {

constexpr std::uint16_t kDefaultPort = 8377;

struct Settings {
  Query query;
  ListenAddress address{"127.0.0.1", kDefaultPort};
  GraphOutput output;
};

Result<int> run(const Settings& settings) {
  constexpr int kTidyMilliseconds = 1000;
  RETURN_IF_ERROR(Catalogue::open(settings.query));
  SignalWatch signals({SIGINT, SIGTERM});  // before any thread starts, so that all of them block these
  ExplorerSite site(settings.query, settings.output.view, settings.output.infrequent_share);
  const Result<HttpServer> server = HttpServer::start(settings.address, site.routes());
  if (!server) return fail("{}; choose another port with --listen, or 0 for any free one", server.error().message);
  report_note(fmt::format("serving {} at {} until interrupted", settings.query.database, server->address().url()));

  pollfd interruption{.fd = signals.descriptor().get(), .events = POLLIN};
  while (::poll(&interruption, 1, kTidyMilliseconds) <= 0) site.release_old_snapshot();
  return 0;
}

}  // namespace

void add_serve_command(Command& program) {
  const auto settings = std::make_shared<Settings>();
  Command command = program.subcommand("serve", "Explore a database in the browser, while it grows");
  command.option({"--listen", "HOST:PORT", fmt::format("A loopback address [127.0.0.1:{}]", kDefaultPort)},
                 settings->address, [](const std::string& text) { return parse_listen_address(tidied(text)); });
  add_query_options(command, settings->query);
  add_source_options(command, settings->query.debug);
  settings->output.add_view_options(command);
  command.examples(
      "  cfgprof serve\n"
      "  cfgprof serve --listen :9000 --label unit=nginx.service");
  command.on_run([settings] { return run(*settings); });
}

}  // namespace cfgprof
