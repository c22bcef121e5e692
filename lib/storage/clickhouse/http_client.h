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
  /// Called at least once a second during a request.
  using ShouldAbort = std::function<bool()>;

  static Result<std::unique_ptr<HttpClient>> open(ClickHouseAccess access, ShouldAbort should_abort);

  /// Fails only if no reply arrives. The error has libcurl's code as its `protocol_code`, and does not name the server.
  Result<Reply> post(const std::string& url, ByteView body, Encoding encoding);

 private:
  struct Close {
    void operator()(void* handle) const;
  };
  using Handle = std::unique_ptr<void, Close>;

  HttpClient(ClickHouseAccess access, ShouldAbort should_abort)
      : access_(std::move(access)), should_abort_(std::move(should_abort)) {}
  Handle take_handle();

  ClickHouseAccess access_;
  ShouldAbort should_abort_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace cfgprof
