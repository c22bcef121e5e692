#include "serve/http_server.h"

#include <httplib.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/files/file.h"
#include "serve/peer_user.h"

namespace cfgprof {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxRequestBytes = 32'768;
constexpr std::chrono::seconds kRequestTime{5};
constexpr std::chrono::seconds kReplyTime{60};
constexpr std::size_t kThreads = 8;
constexpr int kUnauthorized = 401;

/// One request and its reply. cpp-httplib limits each read, but neither the time nor the size of a whole request.
class Exchange final : public httplib::Stream {
 public:
  Exchange(int socket, const std::atomic<bool>& stopping) : socket_(socket), stopping_(&stopping) {}

  /// Reads the request's head, and never a body. Gives the status of a refusal, or nothing.
  std::string_view receive() {
    constexpr std::string_view kBlankLine = "\r\n\r\n";
    std::array<char, 4096> piece{};
    while (request_.find(kBlankLine) == std::string::npos) {
      if (request_.size() >= kMaxRequestBytes) return "431 Request Header Fields Too Large";
      const ssize_t size = wait_for(POLLIN) ? ::recv(socket(), piece.data(), piece.size(), MSG_DONTWAIT) : 0;
      if (size <= 0) return "408 Request Timeout";
      request_.append(piece.data(), size);
    }
    request_.resize(request_.find(kBlankLine) + kBlankLine.size());
    // Ranges would multiply the reply, and compression only slows loopback down.
    drop_header("range");
    drop_header("accept-encoding");
    return {};
  }

  [[nodiscard]] bool is_readable() const override { return position_ < request_.size(); }
  [[nodiscard]] bool is_writable() const override { return wait_for(POLLOUT); }
  ssize_t read(char* bytes, std::size_t size) override {
    const std::size_t copied = request_.copy(bytes, size, position_);
    position_ += copied;
    return static_cast<ssize_t>(copied);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    if (!std::exchange(is_replying_, true)) deadline_ = Clock::now() + kReplyTime;
    for (std::string_view left(bytes, size); !left.empty();) {
      const ssize_t sent = is_writable() ? ::send(socket(), left.data(), left.size(), MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
      if (sent < 0) return -1;
      left.remove_prefix(sent);
    }
    return static_cast<ssize_t>(size);
  }
  /// cpp-httplib gives a handler no other way to the socket than as this number.
  void get_remote_ip_and_port(std::string& /*ip*/, int& port) const override { port = socket(); }
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  [[nodiscard]] socket_t socket() const override { return socket_.get(); }

 private:
  [[nodiscard]] bool wait_for(std::int16_t events) const {
    constexpr int kGlanceMilliseconds = 100;
    pollfd wanted{.fd = socket(), .events = events};
    while (!*stopping_ && Clock::now() < deadline_) {
      if (::poll(&wanted, 1, kGlanceMilliseconds) > 0) return true;
    }
    return false;
  }

  void drop_header(std::string_view name) {
    const std::string start = fmt::format("\n{}:", name);
    const auto same_letter = [](unsigned char sent, char lower) { return std::tolower(sent) == lower; };
    while (const auto found = std::ranges::search(request_, start, same_letter)) {
      request_.erase(found.begin(), std::find(found.end(), request_.end(), '\n'));
    }
  }

  FileDescriptor socket_;
  const std::atomic<bool>* stopping_;
  Clock::time_point deadline_ = Clock::now() + kRequestTime;
  std::string request_;
  std::size_t position_ = 0;
  bool is_replying_ = false;
};

Reply refusal(int status, std::string_view why) { return {status, "text/plain", fmt::format("{}\n", why)}; }

std::optional<Reply> refusal_by(const Access& access, const httplib::Request& request) {
  if (access.token) {
    // Any name will do: a browser shows the token only to the site that it was typed for.
    if (shows_token(request.get_header_value("Authorization"), *access.token)) return std::nullopt;
    return refusal(kUnauthorized, "Send the server's token as `Authorization: Bearer TOKEN`, or as the password.");
  }
  if (request.get_header_value_count("Host") != 1 || !is_loopback_authority(request.get_header_value("Host"))) {
    return refusal(403, "This server answers only under the names localhost, 127.0.0.1 and [::1].");
  }
  if (access.paths_for_all_users.contains(request.path)) return std::nullopt;
  const std::optional<uid_t> user = peer_user(request.remote_port);
  if (user && access.users.contains(*user)) return std::nullopt;
  return refusal(403, "This server answers only the user who runs it. To share it, start it with a token.");
}

Reply answer(const Access& access, const Routes& routes, const httplib::Request& request) {
  if (std::optional<Reply> refused = refusal_by(access, request)) return std::move(*refused);
  if (request.method != "GET" && request.method != "HEAD") return refusal(405, "This server is read-only.");
  const auto route = routes.find(request.path);
  return route == routes.end() ? refusal(404, "There is no such page.") : route->second(request.params);
}

}  // namespace

class HttpServer::Engine final : public httplib::Server {
 public:
  Engine(Access access, Routes routes) {
    new_task_queue = [] { return std::make_unique<httplib::ThreadPool>(kThreads).release(); };
    // The default, SO_REUSEPORT, would let two servers share a port unawares.
    set_socket_options([](socket_t socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    set_default_headers({{"Allow", "GET, HEAD"},
                         {"Cache-Control", "no-store"},
                         {"Content-Security-Policy", "frame-ancestors 'none'"},
                         {"Cross-Origin-Resource-Policy", "same-origin"},
                         {"X-Content-Type-Options", "nosniff"}});
    set_pre_routing_handler([access = std::move(access), routes = std::move(routes)](const httplib::Request& request,
                                                                                     httplib::Response& response) {
      const Reply reply = answer(access, routes, request);
      if (reply.status == kUnauthorized) response.set_header("WWW-Authenticate", R"(Basic realm="cfgprof")");
      response.status = reply.status;
      response.set_content(reply.body, reply.type);
      return HandlerResponse::Handled;
    });
  }
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  Engine(Engine&&) = delete;
  Engine& operator=(Engine&&) = delete;

  ~Engine() override {
    stopping_ = true;
    stop();
    if (listener_.joinable()) listener_.join();
  }

  Result<> start(const ListenAddress& wanted) {
    const int port = wanted.port == 0 ? bind_to_any_port(wanted.host) : wanted.port;
    const bool is_bound = wanted.port == 0 ? port > 0 : bind_to_port(wanted.host, port);
    if (!is_bound) return fail_errno("cannot listen on {}", wanted.url());
    address_ = {wanted.host, static_cast<std::uint16_t>(port)};
    listener_ = std::thread([this] {
      listen_after_bind();
      stopping_ = true;
    });
    while (!is_running() && !stopping_) std::this_thread::yield();  // until then, stop() would be lost
    return {};
  }

  [[nodiscard]] const ListenAddress& address() const { return address_; }

 private:
  bool process_and_close_socket(socket_t socket) override {
    Exchange exchange(socket, stopping_);
    const std::string_view refused = exchange.receive();
    if (!refused.empty()) {
      const std::string reply = fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", refused);
      return exchange.write(reply.data(), reply.size()) > 0;
    }
    bool closed = false;
    return process_request(exchange, true, closed, nullptr);
  }

  ListenAddress address_;
  std::atomic<bool> stopping_ = false;
  std::thread listener_;
};

Result<HttpServer> HttpServer::start(const ListenAddress& address, Access access, Routes routes) {
  if (!address.is_loopback() && !access.token) {
    return Failure(
        Error{fmt::format("{} is not a loopback address, so the server needs a token", address.host), EPERM});
  }
  auto engine = std::make_unique<Engine>(std::move(access), std::move(routes));
  RETURN_IF_ERROR(engine->start(address));
  return HttpServer(std::move(engine));
}

HttpServer::HttpServer(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}
HttpServer::HttpServer(HttpServer&& other) noexcept = default;
HttpServer& HttpServer::operator=(HttpServer&& other) noexcept = default;
HttpServer::~HttpServer() = default;

const ListenAddress& HttpServer::address() const { return engine_->address(); }

}  // namespace cfgprof
