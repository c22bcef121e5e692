#include "storage/clickhouse/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/shared_library.h"
#include "base/text.h"
#include "storage/clickhouse/protocol_code.h"

namespace cfgprof {
namespace {

constexpr long kMaxConnectSeconds = 10;
constexpr long kMaxRequestSeconds = 300;
constexpr std::size_t kMaxReplyBytes = std::size_t{3} << 30;

/// libcurl's functions. They are loaded on demand, so that commands on SQLite and the collector never load TLS.
struct Curl {
  SharedLibrary library{"libcurl.so.4"};

  decltype(&curl_easy_init) init = LIBRARY_FUNCTION(library, curl_easy_init);
  decltype(&curl_easy_cleanup) cleanup = LIBRARY_FUNCTION(library, curl_easy_cleanup);
  decltype(&curl_easy_setopt) set = LIBRARY_FUNCTION(library, curl_easy_setopt);
  decltype(&curl_easy_getinfo) get = LIBRARY_FUNCTION(library, curl_easy_getinfo);
  decltype(&curl_easy_perform) perform = LIBRARY_FUNCTION(library, curl_easy_perform);
  decltype(&curl_easy_strerror) describe = LIBRARY_FUNCTION(library, curl_easy_strerror);
  decltype(&curl_slist_append) append = LIBRARY_FUNCTION(library, curl_slist_append);
  decltype(&curl_slist_free_all) free_list = LIBRARY_FUNCTION(library, curl_slist_free_all);
  bool ready = library.is_loaded() && LIBRARY_FUNCTION(library, curl_global_init)(CURL_GLOBAL_DEFAULT) == 0;
};

const Curl& curl() {
  static const Curl kCurl;
  return kCurl;
}

std::size_t on_body(const char* data, std::size_t /*one*/, std::size_t size, Bytes* body) {
  if (body->size() + size > kMaxReplyBytes) return 0;
  const ByteView bytes = as_bytes({data, size});
  body->insert(body->end(), bytes.begin(), bytes.end());
  return size;
}

std::size_t on_header(const char* data, std::size_t /*one*/, std::size_t size, HttpClient::Reply* reply) {
  std::string_view line(data, size);
  const auto take_name = [&](std::string_view name) {
    if (lower_case(line.substr(0, name.size())) != name) return false;
    line.remove_prefix(std::min(line.find_first_not_of(" \t", name.size()), line.size()));
    return true;
  };
  if (take_name("x-clickhouse-exception-code:")) {
    std::from_chars(line.begin(), line.end(), reply->exception_code);
  } else if (take_name("x-clickhouse-progress:")) {
    reply->showed_progress = true;
  }
  return size;
}

int on_progress(const HttpClient::ShouldAbort* should_abort, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return *should_abort && (*should_abort)() ? 1 : 0;
}

std::string_view remedy_for_transfer(CURLcode code) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
      return "; for a private authority, name its certificate in CFGPROF_CLICKHOUSE_CA_FILE or in cfgprofd's "
             "configuration";
    case CURLE_SSL_CONNECT_ERROR:
      return "; check that this port speaks HTTPS";
    case CURLE_COULDNT_CONNECT:
      return "; check that the server runs, and that this is its HTTP port, usually 8123 or 8443";
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_WRITE_ERROR:
      return "; if the server is healthy, select less, with --since or --label";
    default:
      return "";
  }
}

}  // namespace

void HttpClient::Close::operator()(void* handle) const { curl().cleanup(handle); }

Result<std::unique_ptr<HttpClient>> HttpClient::open(ClickHouseAccess access, ShouldAbort should_abort) {
  RETURN_IF_ERROR(curl().library.require("ClickHouse", "libcurl4", "libcurl"));
  if (!curl().ready) return fail("libcurl, through which ClickHouse is reached, did not start");
  return std::unique_ptr<HttpClient>(new HttpClient(std::move(access), std::move(should_abort)));
}

HttpClient::Handle HttpClient::take_handle() {
  const std::scoped_lock lock(mutex_);
  if (!idle_.empty()) {
    Handle handle = std::move(idle_.back());
    idle_.pop_back();
    return handle;
  }
  Handle handle(curl().init());
  if (!handle) throw std::bad_alloc();
  const auto set = [&](CURLoption option, auto value) { curl().set(handle.get(), option, value); };
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_USERAGENT, "cfgprof");
  set(CURLOPT_CONNECTTIMEOUT, kMaxConnectSeconds);
  set(CURLOPT_TIMEOUT, kMaxRequestSeconds);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_WRITEFUNCTION, on_body);
  set(CURLOPT_HEADERFUNCTION, on_header);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, on_progress);
  set(CURLOPT_XFERINFODATA, &should_abort_);
  if (!access_.user.empty() || !access_.password.empty()) {
    set(CURLOPT_USERNAME, access_.user.empty() ? "default" : access_.user.c_str());
    set(CURLOPT_PASSWORD, access_.password.c_str());
  }
  if (!access_.ca_file.empty()) {
    set(CURLOPT_CAINFO, access_.ca_file.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));  // trust no other authority
  }
  return handle;
}

Result<HttpClient::Reply> HttpClient::post(const std::string& url, ByteView body, Encoding encoding) {
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl().append(nullptr, "Expect:"), curl().free_list);
  curl().append(headers.get(), "Content-Type: application/octet-stream");
  if (encoding == Encoding::Gzip) curl().append(headers.get(), "Content-Encoding: gzip");

  Reply reply;
  std::array<char, CURL_ERROR_SIZE> detail{};
  Handle handle = take_handle();
  const auto set = [&](CURLoption option, auto value) { curl().set(handle.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  set(CURLOPT_POSTFIELDS, body.data());
  set(CURLOPT_WRITEDATA, &reply.body);
  set(CURLOPT_HEADERDATA, &reply);
  set(CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl().perform(handle.get());
  set(CURLOPT_ERRORBUFFER, static_cast<char*>(nullptr));
  if (code != CURLE_OK) {
    return Failure(
        Error{fmt::format("{}{}", detail[0] != '\0' ? detail.data() : curl().describe(code), remedy_for_transfer(code)),
              0, protocol_code(Protocol::Curl, code)});
  }
  curl().get(handle.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  // After an error the server may not have read the whole request, so that connection is not used again.
  if (reply.status == 200 && reply.exception_code == 0) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(handle));
  }
  return reply;
}

}  // namespace cfgprof
