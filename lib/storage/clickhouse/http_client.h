#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/bytes/bytes.h"
#include "storage/clickhouse/access.h"

namespace cfgprof {

/// Posts to one server through libcurl, and keeps connections open. Any number of threads may use it at once.
class HttpClient {
 public:
  enum class Encoding : std::uint8_t { Plain, Gzip };
  struct Reply {
    long status = 0;
    Bytes body;
    int exception_code = 0;        // from X-ClickHouse-Exception-Code
    bool showed_progress = false;  // then the status was sent before the query ended
  };
  /// Asked at least once a second during a request; true abandons it.
  using GiveUp = std::function<bool()>;

  static Result<std::unique_ptr<HttpClient>> open(ClickHouseAccess access, GiveUp give_up);

  /// The error says only what failed, not where. Its `system_code` tells kinds of failure apart.
  Result<Reply> post(const std::string& url, ByteView body, Encoding encoding);

 private:
  struct Close {
    void operator()(void* handle) const;
  };
  using Handle = std::unique_ptr<void, Close>;

  HttpClient(ClickHouseAccess access, GiveUp give_up) : access_(std::move(access)), give_up_(std::move(give_up)) {}
  Handle take_handle();

  ClickHouseAccess access_;
  GiveUp give_up_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace cfgprof
