#include "storage/clickhouse/client.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"
#include "storage/clickhouse/protocol_code.h"

namespace cfgprof {
namespace {

constexpr int kFirstHttpError = 400;
constexpr int kHttpTooLarge = 413;

// ClickHouse's exception codes.
constexpr int kDuplicateColumn = 15;
constexpr int kIllegalColumn = 44;  // what older servers say instead
constexpr int kUnknownTable = 60;
constexpr int kUnknownDatabase = 81;
constexpr int kReadOnly = 164;
constexpr int kSettingConstrained = 452;
constexpr int kNoGrant = 497;

constexpr std::string_view kErrorStart = "Code: ";

bool has_code(const Error& error, int code) { return error.protocol_code == protocol_code(Protocol::ClickHouse, code); }

/// Writes each special byte as `prefix` and two hex digits.
std::string escaped(std::string_view text, std::string_view prefix) {
  std::string safe;
  for (const char each : text) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte < 0x80 && (std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.')) {
      safe += each;
    } else {
      safe += fmt::format("{}{:02X}", prefix, byte);
    }
  }
  return safe;
}

std::string_view remedy_for(int code) {
  switch (code) {
    case 192:  // the user is unknown
    case 193:  // the password is wrong
    case 194:  // or missing
    case 516:  // any of these
      return "; give the user as USER@ in the URL, and name a file with the password in "
             "CFGPROF_CLICKHOUSE_PASSWORD_FILE or in cfgprofd's configuration";
    case kReadOnly:
    case 291:  // no access to the database
    case kNoGrant:
      return "; docs/reference/production/fleet.md lists the rights that each account needs";
    case 10:  // a column is not in a block
    case 16:  // or not in a table
    case 47:  // or unknown
      return "; after an upgrade, run `cfgprof clickhouse setup` against every server of the cluster";
    case 279:  // a shard is down, or lacks a table
      return "; check that every shard is up, and after an upgrade run `cfgprof clickhouse setup` against every server";
    case 159:  // out of time
    case 241:  // out of memory
      return "; select less, with --since or --label";
    default:
      return "";
  }
}

/// With progress headers on, the status is 200 whatever follows. Servers before 22.5 then report an error only in
/// the body.
bool is_error(const HttpClient::Reply& reply) {
  const std::string_view text = as_text(reply.body);
  return reply.status != 200 || reply.exception_code != 0 ||
         (reply.showed_progress && text.starts_with(kErrorStart) && text.find("Exception") != std::string_view::npos);
}

}  // namespace

std::string sql_text(std::string_view text) { return "'" + escaped(text, "\\x") + "'"; }

bool is_refusal(const Error& error) {
  const std::error_code& code = error.protocol_code;
  return is_from(Protocol::ClickHouse, code) || (is_from(Protocol::Http, code) && code.value() >= kFirstHttpError);
}

bool is_missing_table(const Error& error) {
  return has_code(error, kUnknownTable) || has_code(error, kUnknownDatabase);
}

bool lacks_grant(const Error& error) { return has_code(error, kNoGrant); }

bool is_duplicate_column(const Error& error) {
  return has_code(error, kDuplicateColumn) || has_code(error, kIllegalColumn);
}

Result<std::unique_ptr<ClickHouseClient>> ClickHouseClient::open(ClickHouseAccess access,
                                                                 HttpClient::ShouldAbort should_abort) {
  ASSIGN_OR_RETURN(ClickHouseUrl url, parse_clickhouse_url(access.url));
  if (access.user.empty()) access.user = url.user;
  ASSIGN_OR_RETURN(auto http, HttpClient::open(std::move(access), std::move(should_abort)));
  return std::unique_ptr<ClickHouseClient>(new ClickHouseClient(std::move(url), std::move(http)));
}

std::string ClickHouseClient::table(std::string_view name) const { return fmt::format("`{}`.{}", url_.database, name); }

Result<> ClickHouseClient::select(std::string_view sql, const RowVisitor& visit, Rows rows) {
  const std::string query = fmt::format("{} FORMAT RowBinary", sql);
  const bool small_blocks = rows == Rows::Wide && may_change_settings_;
  Result<Bytes> reply =
      request(small_blocks ? "&max_block_size=128" : "", as_bytes(query), HttpClient::Encoding::Plain);
  // A read-only account may not change settings, so retry without.
  if (!reply && small_blocks && (has_code(reply.error(), kReadOnly) || has_code(reply.error(), kSettingConstrained))) {
    may_change_settings_ = false;
    reply = request("", as_bytes(query), HttpClient::Encoding::Plain);
  }
  if (!reply) return Failure(reply.error());
  ByteReader in(*reply);
  while (in.ok() && in.remaining() > 0) visit(in);
  if (const Result<> read = in.status(); !read) {
    return fail("cannot read the answer of {} ({}); check that it is ClickHouse, and that this cfgprof is up to date",
                name(), read.error().message);
  }
  return {};
}

Result<> ClickHouseClient::execute(std::string_view sql) {
  RETURN_IF_ERROR(request("", as_bytes(sql), HttpClient::Encoding::Plain));
  return {};
}

Result<> ClickHouseClient::execute_insert(std::string_view sql) {
  RETURN_IF_ERROR(request("&insert_distributed_sync=1&max_block_size=128", as_bytes(sql), HttpClient::Encoding::Plain));
  return {};
}

Result<> ClickHouseClient::insert(const EncodedInsert& insert) {
  const std::string query = fmt::format("INSERT INTO {} FORMAT RowBinary", table(insert.target));
  // An asynchronous insert may otherwise be acknowledged while it is only in the server's memory.
  ASSIGN_OR_RETURN(const bool may_be_async, supports_async_inserts());
  const std::string parameters = fmt::format("&insert_distributed_sync=1{}&query={}",
                                             may_be_async ? "&wait_for_async_insert=1" : "", escaped(query, "%"));
  const Result<Bytes> reply = request(parameters, insert.body, HttpClient::Encoding::Gzip);
  if (!reply) {
    supports_async_inserts_ = false;  // an older server may have taken its place
    return Failure(reply.error());
  }
  // ClickHouse answers an insert with an empty body. Anything else, such as a proxy's login page, stored nothing.
  if (!reply->empty()) return fail("{} answered an insert with a page of its own; check that it is ClickHouse", name());
  return {};
}

/// Servers refuse unknown settings, so ask first. Only a yes is cached, since a server may be upgraded at any time.
Result<bool> ClickHouseClient::supports_async_inserts() {
  if (supports_async_inserts_) return true;
  bool supports = false;
  RETURN_IF_ERROR(select("SELECT name FROM system.settings WHERE name = 'wait_for_async_insert'",
                         [&](ByteReader& in) { supports = !in.text("name").empty(); }));
  supports_async_inserts_ = supports;
  return supports;
}

Result<Bytes> ClickHouseClient::request(std::string_view parameters, ByteView body, HttpClient::Encoding encoding) {
  const std::scoped_lock slot(requests_);
  // Without `wait_end_of_query`, a query can fail after the status 200 has been sent.
  Result<HttpClient::Reply> reply =
      http_->post(fmt::format("{}?wait_end_of_query=1{}", url_.endpoint, parameters), body, encoding);
  if (!reply) {
    reply.error().message.insert(0, fmt::format("no answer from {}: ", name()));
    return Failure(reply.error());
  }
  if (is_error(*reply)) return error_from(*reply);
  return std::move(reply->body);
}

Failure ClickHouseClient::error_from(const HttpClient::Reply& reply) const {
  if (reply.status == kHttpTooLarge) {
    return Failure(
        Error{fmt::format("a proxy before {} refused a request as too large; let it take bodies of 20 MB", name()), 0,
              protocol_code(Protocol::Http, kHttpTooLarge)});
  }
  constexpr std::size_t kMaxColumns = 400;
  std::string_view text = as_text(reply.body);
  int code = reply.exception_code;
  if (code != 0) {
    // Rows of the result may come before the message.
    text.remove_prefix(std::min(text.find(fmt::format("{}{}", kErrorStart, code)), text.size()));
  } else if (text.starts_with(kErrorStart)) {
    std::from_chars(text.begin() + kErrorStart.size(), text.end(), code);
  }
  if (code <= 0) {
    // Another program's page is not quoted, since it may repeat the request's credentials.
    return Failure(Error{fmt::format("{} answered with HTTP status {}; check that this is ClickHouse's HTTP port, "
                                     "usually 8123 or 8443, and what any proxy before it requires",
                                     name(), reply.status),
                         0, protocol_code(Protocol::Http, static_cast<int>(reply.status))});
  }
  text = text.substr(0, std::min(text.find_first_of("\r\n"), text.find(", e.what() =")));
  if (const std::size_t cause = text.find("Exception: "); cause != std::string_view::npos) {
    text.remove_prefix(text.find(' ', cause) + 1);
  }
  return Failure(Error{fmt::format("{} refused (code {}): {}{}", name(), code, shortened(printable(text), kMaxColumns),
                                   remedy_for(code)),
                       0, protocol_code(Protocol::ClickHouse, code)});
}

}  // namespace cfgprof
