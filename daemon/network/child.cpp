#include "daemon/network/child.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/files/file.h"
#include "base/log.h"
#include "daemon/network/monitoring_site.h"
#include "daemon/network/privileges.h"
#include "daemon/network/settings.h"

namespace cfgprof {
namespace {

constexpr int kParent = 3;
constexpr std::size_t kMaxMessageBytes = 1 << 17;
constexpr int kRetryMilliseconds = 5000;

/// Empty once the parent has hung up.
ByteView receive(Bytes& buffer) {
  const ssize_t size = TEMP_FAILURE_RETRY(::recv(kParent, buffer.data(), buffer.size(), 0));
  return ByteView(buffer).first(std::max<ssize_t>(size, 0));
}

/// Says so only when the cause is new.
void report_once(std::string& last, const std::string& trouble) {
  if (std::exchange(last, trouble) != trouble) log_error(trouble + ". Sampling goes on, and this is tried again");
}

/// The unit as it is installed has none.
void warn_unless_networked() {
  if (FileDescriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).is_open()) return;
  if (errno != EAFNOSUPPORT && errno != EPERM) return;
  log_error(
      "this service is allowed no network. Copy /usr/share/cfgprof/network.conf into "
      "/etc/systemd/system/cfgprofd.service.d/, and run `systemctl daemon-reload` and `systemctl restart cfgprofd`");
}

void ship(const std::string& database, const ShippingSettings& settings, int stop) {
  std::string trouble;
  pollfd stopping{.fd = stop, .events = POLLIN};
  do {
    // A daemon that starts paused, or on a full disk, has made none yet.
    if (::access(database.c_str(), F_OK) != 0 && errno == ENOENT) continue;
    const Result<> shipped = run_shipper(database, settings, stop);
    if (!shipped) report_once(trouble, "cannot ship: " + shipped.error().message);
  } while (::poll(&stopping, 1, kRetryMilliseconds) <= 0);
}

/// The address may be another program's for now, or not yet this machine's.
class Listener {
 public:
  explicit Listener(const NetworkSettings& settings)
      : settings_(settings), site_(settings.database, settings.shipping.has_value()) {}

  void update(CollectorState state) {
    site_.update(std::move(state));
    if (server_ || !settings_.listen) return;
    Result<HttpServer> started =
        HttpServer::start(*settings_.listen, monitoring_access(settings_.token), site_.routes());
    if (!started) {
      report_once(trouble_, started.error().message);
      return;
    }
    log_note("serving metrics, health and profiles at " + server_.emplace(std::move(*started)).address().url());
  }

 private:
  const NetworkSettings& settings_;
  MonitoringSite site_;
  std::optional<HttpServer> server_;
  std::string trouble_;
};

/// Returns only if it cannot start.
Result<> serve() {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  Bytes buffer(kMaxMessageBytes);
  ASSIGN_OR_RETURN(const NetworkSettings settings, decode_network_settings(receive(buffer)));
  RETURN_IF_ERROR(become_unprivileged(kNetworkChild, settings.database));
  ASSIGN_OR_RETURN(Pipe stop, make_pipe());
  warn_unless_networked();

  std::thread shipper;
  if (settings.shipping) shipper = std::thread(ship, settings.database, *settings.shipping, stop.read_end.get());
  Listener listener(settings);
  while (Result<CollectorState> state = decode_collector_state(receive(buffer))) {
    listener.update(std::move(*state));
    ::send(kParent, "", 1, MSG_DONTWAIT);
  }
  stop.write_end.close();
  if (shipper.joinable()) shipper.join();
  ::_exit(0);  // requests that are still waiting for a profile are not waited for
}

}  // namespace

void run_network_child() {
  start_log("cfgprofd");
  if (const Result<> served = serve(); !served) log_error(served.error().message);
  ::_exit(1);
}

}  // namespace cfgprof
