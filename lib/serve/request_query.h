#pragma once

#include <functional>

#include "query/catalogue/catalogue.h"
#include "serve/http_server.h"

namespace cfgprof {

/// Narrows the server's own selection by a request's `since`, `until`, `label`, `build` and `event`. Nothing widens it.
class RequestQuery {
 public:
  using TimeParser = std::function<Result<Timestamp>(std::string_view text, Timestamp now)>;

  RequestQuery(Query base, TimeParser parse_time) : base_(std::move(base)), parse_time_(std::move(parse_time)) {}

  /// Fails with EINVAL for any other field.
  [[nodiscard]] Result<Query> operator()(const QueryFields& fields) const;

 private:
  Result<> narrow(Query& query, const std::string& name, const std::string& value) const;
  [[nodiscard]] Result<std::string> checked_build(const std::string& id) const;

  Query base_;
  TimeParser parse_time_;
};

/// The fields that select samples, of both sides of a comparison too. Links pick up others, such as `utm_source`.
QueryFields selecting_fields(QueryFields fields);

/// Removes a field, and gives its last value.
std::optional<std::string> remove_field(QueryFields& fields, const std::string& name);

[[nodiscard]] inline Failure bad_request(std::string message) { return Failure(Error{std::move(message), EINVAL}); }
/// The HTTP status for an error: 400 for EINVAL, 404 for ENOENT, and otherwise 503.
int status_of(const Error& error);
/// A page, or the reason for its absence as plain text.
Reply page_reply(Result<std::string> html);

}  // namespace cfgprof
