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

inline Reply plain_reply(int status, std::string_view text) { return {status, "text/plain", std::string(text) + '\n'}; }

/// The fields of a request's query string.
using QueryFields = std::multimap<std::string, std::string>;
/// What answers each path. Several threads may call one route at once.
using Routes = std::map<std::string, std::function<Reply(const QueryFields&)>>;

/// Answers GET and HEAD on threads of its own, for as long as it exists. No other file sees libmicrohttpd.
class HttpServer {
 public:
  /// Refuses an address other than loopback, unless `access` has a token.
  static Result<HttpServer> start(const ListenAddress& address, Access access, Routes routes);

  /// Has the real port, if port 0 was asked for.
  [[nodiscard]] const ListenAddress& address() const;

 private:
  struct State;
  explicit HttpServer(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace cfgprof
