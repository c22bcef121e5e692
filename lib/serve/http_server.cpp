#include "serve/http_server.h"

#include <fcntl.h>
#include <microhttpd.h>

#include "base/shared_library.h"
#include "serve/connection_deadlines.h"
#include "serve/worker_pool.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxRequestBytes = 32'768;
constexpr std::chrono::seconds kMaxRequestTime{5};
constexpr std::chrono::seconds kMaxReplyTime{60};
constexpr unsigned kMaxConnections = 256;
constexpr unsigned kMaxRunningRoutes = 8;  // a thread each, and the service may have only 64

/// It brings a TLS library with it, which a collector should not have to load.
const SharedLibrary& microhttpd() {
  static const SharedLibrary library("libmicrohttpd.so.12");
  return library;
}
#define MHD(name) LIBRARY_FUNCTION(microhttpd(), MHD_##name)

int socket_of(MHD_Connection* connection) {
  return MHD(get_connection_info)(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

std::string_view header_of(MHD_Connection* connection, const char* name) {
  const char* const value = MHD(lookup_connection_value)(connection, MHD_HEADER_KIND, name);
  return value != nullptr ? value : "";
}

QueryFields query_fields_of(MHD_Connection* connection) {
  const auto add = [](void* fields, MHD_ValueKind, const char* name, std::size_t name_size, const char* value,
                      std::size_t value_size) {
    if (name_size > 0) {
      static_cast<QueryFields*>(fields)->emplace(std::string_view(name, name_size),
                                                 std::string_view(value, value_size));
    }
    return MHD_YES;
  };
  QueryFields fields;
  MHD(get_connection_values_n)(connection, MHD_GET_ARGUMENT_KIND, add, &fields);
  return fields;
}

void queue_reply(MHD_Connection* connection, Reply reply) {
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      MHD(create_response_from_buffer)(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY),
      MHD(destroy_response));
  if (!response) return;
  const auto add = [&](const char* name, const char* value) { MHD(add_response_header)(response.get(), name, value); };
  add("Allow", "GET, HEAD");
  add("Cache-Control", "no-store");
  add("Connection", "close");  // so that a connection's deadlines are those of one request
  add("Content-Security-Policy", "frame-ancestors 'none'");
  add("Content-Type", reply.type.c_str());
  add("Cross-Origin-Resource-Policy", "same-origin");
  add("X-Content-Type-Options", "nosniff");
  if (reply.status == MHD_HTTP_UNAUTHORIZED) add("WWW-Authenticate", R"(Basic realm="cfgprof")");
  MHD(queue_response)(connection, reply.status, response.get());
}

}  // namespace

/// What libmicrohttpd's callbacks work on, which must not move.
struct HttpServer::State {
  Access access;
  Routes routes;
  ListenAddress address;
  ConnectionDeadlines deadlines;
  std::unique_ptr<MHD_Daemon, decltype(&MHD_stop_daemon)> daemon{nullptr, MHD(stop_daemon)};
  std::mutex workers_mutex;
  std::unique_ptr<WorkerPool> workers = std::make_unique<WorkerPool>(kMaxRunningRoutes);  // null once stopping

  /// libmicrohttpd must not stop while a connection is suspended, so the workers finish first.
  ~State() {
    std::unique_lock lock(workers_mutex);
    const std::unique_ptr<WorkerPool> finishing = std::move(workers);
    lock.unlock();
  }

  Reply answer(MHD_Connection* connection, const std::string& path, std::string_view method) const try {
    if (MHD(get_connection_info)(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size > kMaxRequestBytes) {
      return plain_reply(MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE, "The request is larger than 32 KiB.");
    }
    const Caller caller{.socket = socket_of(connection),
                        .host_header = header_of(connection, "Host"),
                        .authorization_header = header_of(connection, "Authorization")};
    if (const Result<> admitted = admit(access, caller, path); !admitted) {
      return plain_reply(access.token ? MHD_HTTP_UNAUTHORIZED : MHD_HTTP_FORBIDDEN, admitted.error().message);
    }
    if (method != "GET" && method != "HEAD")
      return plain_reply(MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only.");
    if (!routes.contains(path)) return plain_reply(MHD_HTTP_NOT_FOUND, "There is no such page.");
    return routes.at(path)(query_fields_of(connection));
  } catch (const std::bad_alloc&) {
    return plain_reply(MHD_HTTP_SERVICE_UNAVAILABLE, "The server is out of memory; select less.");
  } catch (const std::exception& error) {
    return plain_reply(MHD_HTTP_INTERNAL_SERVER_ERROR, error.what());
  }

  /// A route may block for a minute, so the connection is suspended while a worker answers. Replying to the first call,
  /// when the headers are in, means that no request's body is ever read.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char* /*version*/, const char* /*body*/, std::size_t* /*body_size*/,
                               void** context) {
    State& state = *static_cast<State*>(self);
    const std::scoped_lock lock(state.workers_mutex);
    // A second call means that the reply could not be queued.
    if (!state.workers || std::exchange(*context, self) != nullptr) return MHD_NO;
    state.deadlines.clear(socket_of(connection));  // the time that a route takes is not the client's fault
    MHD(suspend_connection)(connection);
    state.workers->add([&state, connection, path, method] {
      queue_reply(connection, state.answer(connection, path, method));
      state.deadlines.set(socket_of(connection), kMaxReplyTime);
      MHD(resume_connection)(connection);
    });
    return MHD_YES;
  }

  static void on_connection(void* self, MHD_Connection* connection, void** /*context*/,
                            MHD_ConnectionNotificationCode event) {
    ConnectionDeadlines& deadlines = static_cast<State*>(self)->deadlines;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
      deadlines.set(socket_of(connection), kMaxRequestTime);
    } else {
      deadlines.clear(socket_of(connection));
    }
  }
};

Result<HttpServer> HttpServer::start(const ListenAddress& address, Access access, Routes routes) {
  if (!address.is_loopback() && !access.token) {
    return fail("{} is not a loopback address, so the server needs a token", address.host);
  }
  RETURN_IF_ERROR(microhttpd().require("serving", "libmicrohttpd12", "libmicrohttpd"));
  ASSIGN_OR_RETURN(const ListeningSocket listening, listen_on(address));
  auto state = std::make_shared<State>(std::move(access), std::move(routes), listening.address);
  const int servers_copy = ::fcntl(listening.socket.get(), F_DUPFD_CLOEXEC, 0);  // libmicrohttpd closes it
  if (servers_copy < 0) return fail_errno("cannot start the server at {}", state->address.url());
  // The memory holds a request's text, and a record for each of its headers and fields.
  state->daemon.reset(MHD(start_daemon)(MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0,       //
                                        nullptr, nullptr, State::on_request, state.get(),                 //
                                        MHD_OPTION_LISTEN_SOCKET, servers_copy,                           //
                                        MHD_OPTION_NOTIFY_CONNECTION, State::on_connection, state.get(),  //
                                        MHD_OPTION_CONNECTION_LIMIT, kMaxConnections,                     //
                                        MHD_OPTION_CONNECTION_MEMORY_LIMIT, 4 * kMaxRequestBytes, MHD_OPTION_END));
  if (!state->daemon) return fail_errno("cannot start the server at {}", state->address.url());
  return HttpServer(std::move(state));
}

const ListenAddress& HttpServer::address() const { return state_->address; }

}  // namespace cfgprof
