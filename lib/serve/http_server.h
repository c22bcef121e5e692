#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "serve/access.h"
#include "serve/listen_address.h"

namespace cfgprof {

struct Reply {
  int status = 200;
  std::string type;
  std::string body;
};

/// The fields of a request's query string.
using QueryFields = std::multimap<std::string, std::string>;
/// By path. Several threads may call one at once.
using Routes = std::map<std::string, std::function<Reply(const QueryFields&)>>;

/// Answers GET and HEAD on threads of its own, for as long as it exists. It keeps cpp-httplib in one file.
class HttpServer {
 public:
  /// Fails with EPERM for an address beyond loopback, unless there is a token.
  static Result<HttpServer> start(const ListenAddress& address, Access access, Routes routes);

  HttpServer(HttpServer&& other) noexcept;
  HttpServer& operator=(HttpServer&& other) noexcept;
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// With the port that it was given.
  [[nodiscard]] const ListenAddress& address() const;

 private:
  class Engine;
  explicit HttpServer(std::unique_ptr<Engine> engine);

  std::unique_ptr<Engine> engine_;
};

}  // namespace cfgprof
