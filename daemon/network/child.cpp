#include "daemon/network/child.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/confinement/confinement.h"
#include "base/files/file.h"
#include "base/log.h"
#include "daemon/network/messages.h"
#include "daemon/network/monitoring_site.h"

namespace cfgprof {
namespace {

constexpr int kShippingRetryMilliseconds = 5000;

/// Logs the error of a step that is retried, unless it is the same as `last_error`.
void log_if_new(std::string& last_error, const std::string& error) {
  if (std::exchange(last_error, error) != error) log_error(error + ". Sampling goes on, and this is tried again");
}

/// The installed systemd unit allows no Internet sockets until a drop-in file is added.
void warn_unless_networked() {
  if (FileDescriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).is_open()) return;
  if (errno != EAFNOSUPPORT && errno != EPERM) return;
  log_error(
      "this service is allowed no network. Copy /usr/share/cfgprof/network.conf into "
      "/etc/systemd/system/cfgprofd.service.d/, and run `systemctl daemon-reload` and `systemctl restart cfgprofd`");
}

void ship(const std::string& database, const ShippingSettings& settings, int stop) {
  std::string last_error;
  pollfd stopping{.fd = stop, .events = POLLIN};
  do {
    // A daemon that starts paused, or on a full disk, has not made the database yet.
    if (::access(database.c_str(), F_OK) != 0 && errno == ENOENT) continue;
    const Result<> shipped = run_shipper(database, settings, stop);
    if (!shipped) log_if_new(last_error, "cannot ship: " + shipped.error().message);
  } while (::poll(&stopping, 1, kShippingRetryMilliseconds) <= 0);
}

}  // namespace

Result<> run_network_child(Channel& daemon) {
  start_log("cfgprofd");
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  ASSIGN_OR_RETURN(const Channel::Message first, daemon.receive_request());
  ASSIGN_OR_RETURN(const NetworkSettings settings, decode_network_settings(first.body));
  RETURN_IF_ERROR(confine_daemon_child(settings.database));
  ASSIGN_OR_RETURN(Pipe stop, make_pipe());
  warn_unless_networked();

  std::thread shipper;
  if (settings.ships()) shipper = std::thread(ship, settings.database, settings.shipping, stop.read_end.get());
  MonitoringSite site(settings.database, settings.ships());
  std::optional<HttpServer> server;
  std::string last_error;
  const auto decode = [](const Channel::Message& request) { return decode_collector_state(request.body); };
  while (Result<CollectorState> state = daemon.receive_request().and_then(decode)) {
    site.update(std::move(*state));
    // This is tried until it works, since another program may be using the port, or the address may not be up yet.
    if (settings.listen && !server) {
      if (auto started = HttpServer::start(*settings.listen, monitoring_access(settings.token), site.routes())) {
        log_note("serving metrics, health and profiles at " + server.emplace(std::move(*started)).address().url());
      } else {
        log_if_new(last_error, started.error().message);
      }
    }
    std::ignore = daemon.send_reply(Bytes());
  }
  stop.write_end.close();
  if (shipper.joinable()) shipper.join();
  ::_exit(0);  // returning would wait for the HTTP requests that are still taking a profile
}

}  // namespace cfgprof
