#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "base/bytes/byte_reader.h"
#include "base/semaphore.h"
#include "model/evidence/shipment.h"
#include "storage/clickhouse/http_client.h"

namespace cfgprof {

/// Quotes any bytes as an SQL string literal.
std::string sql_text(std::string_view text);

/// Runs SQL in one ClickHouse database. Any number of threads may use it at once. Its errors name the server, and
/// their `protocol_code` tells kinds of failure apart.
class ClickHouseClient {
 public:
  /// Reads one row of RowBinary.
  using RowVisitor = std::function<void(ByteReader&)>;
  /// `Wide` is for queries that read arrays of evidence or code, of which a block of the default size would hold
  /// gigabytes.
  enum class Rows : std::uint8_t { Narrow, Wide };

  /// Sends nothing yet.
  static Result<std::unique_ptr<ClickHouseClient>> open(ClickHouseAccess access,
                                                        HttpClient::ShouldAbort should_abort = {});

  Result<> select(std::string_view sql, const RowVisitor& visit, Rows rows = Rows::Narrow);
  Result<> execute(std::string_view sql);
  /// An INSERT whose rows are in the statement, or come from a SELECT that may be wide. Succeeds as `insert` does.
  Result<> execute_insert(std::string_view sql);
  /// Succeeds only once every shard has stored its rows.
  Result<> insert(const EncodedInsert& insert);

  /// The quoted name of one of the database's tables.
  [[nodiscard]] std::string table(std::string_view name) const;
  [[nodiscard]] const std::string& database() const { return url_.database; }
  /// For messages: the URL without its user.
  [[nodiscard]] std::string name() const { return url_.endpoint + url_.database; }

 private:
  ClickHouseClient(ClickHouseUrl url, std::unique_ptr<HttpClient> http)
      : url_(std::move(url)), http_(std::move(http)) {}
  Result<bool> supports_async_inserts();
  Result<Bytes> request(std::string_view parameters, ByteView body, HttpClient::Encoding encoding);
  [[nodiscard]] Failure error_from(const HttpClient::Reply& reply) const;

  ClickHouseUrl url_;
  std::unique_ptr<HttpClient> http_;
  Semaphore requests_{8};  // limits concurrent queries, since an overloaded server also refuses the hosts' inserts
  std::atomic<bool> may_change_settings_ = true;
  std::atomic<bool> supports_async_inserts_ = false;
};

/// Whether the server or a proxy rejected the request, as opposed to not answering.
bool is_refusal(const Error& error);
/// Whether a client's error says that the database or a table does not exist.
bool is_missing_table(const Error& error);
/// Whether a client's error says that the account lacks a grant.
bool lacks_grant(const Error& error);
/// Whether the error of an ADD COLUMN says that the column exists.
bool is_duplicate_column(const Error& error);

}  // namespace cfgprof
