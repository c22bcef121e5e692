#include "serve/request_query.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace cfgprof {

Result<Query> RequestQuery::operator()(const QueryFields& fields) const {
  Query query = base_;
  for (const auto& [name, value] : fields) RETURN_IF_ERROR(narrow(query, name, value));
  return query;
}

Result<> RequestQuery::narrow(Query& query, const std::string& name, const std::string& value) const {
  Selection& selection = query.selection;
  if (name == "since" || name == "until") {
    const Result<Timestamp> time = parse_time_(value, std::chrono::system_clock::now());
    if (!time) return bad_request(name + ": " + time.error().message);
    if (name == "since") selection.since = std::max(*time, selection.since.value_or(*time));
    if (name == "until") selection.until = std::min(*time, selection.until.value_or(*time));
  } else if (name == "label") {
    const std::size_t equals = value.find('=');
    if (equals == std::string::npos) return bad_request(fmt::format("the label '{}' is not KEY=VALUE", value));
    const auto& [key, chosen] = *selection.labels.emplace(value.substr(0, equals), value.substr(equals + 1)).first;
    if (chosen != value.substr(equals + 1)) {
      return bad_request(fmt::format("the selection already has the label {}={}", key, chosen));
    }
  } else if (name == "build") {
    ASSIGN_OR_RETURN(query.binary, checked_build(value));
  } else if (name == "event") {
    if (query.event && query.event != value) {
      return bad_request(fmt::format("the selection already has the event {}", *query.event));
    }
    query.event = value;
  } else {
    return bad_request(fmt::format("'{}' is none of since, until, label, build and event", name));
  }
  return {};
}

/// `Query::binary` may be a path, which a request must not be able to make the server open.
Result<std::string> RequestQuery::checked_build(const std::string& id) const {
  ASSIGN_OR_RETURN(const Catalogue catalogue, Catalogue::open(base_));
  constexpr std::size_t kMinIdDigits = 4;
  const auto is_meant = [&](const StoredBuild& build) { return id_of(build.summary.module).starts_with(id); };
  const auto found = std::ranges::find_if(catalogue.builds(), is_meant);
  if (id.size() < kMinIdDigits || found == catalogue.builds().end()) {
    return Failure(Error{fmt::format("no build has an id that starts with '{}'", id), ENOENT});
  }
  if (std::ranges::count_if(catalogue.builds(), is_meant) > 1) {
    return bad_request(fmt::format("several builds have an id that starts with '{}'; give more of it", id));
  }
  return id_of(found->summary.module);
}

QueryFields selecting_fields(QueryFields fields) {
  constexpr std::array<std::string_view, 5> kNames{"since", "until", "label", "build", "event"};
  std::erase_if(fields, [&](const auto& field) {
    const std::string& name = field.first;
    return std::ranges::count(kNames, name) == 0 && !name.starts_with("before.") && !name.starts_with("after.");
  });
  return fields;
}

std::optional<std::string> remove_field(QueryFields& fields, const std::string& name) {
  std::optional<std::string> value;
  while (auto field = fields.extract(name)) value = std::move(field.mapped());
  return value;
}

int status_of(const Error& error) {
  if (error.system_code == EINVAL) return 400;
  return error.system_code == ENOENT ? 404 : 503;
}

Reply page_reply(Result<std::string> html) {
  if (!html) return {status_of(html.error()), "text/plain; charset=utf-8", printable(html.error().message) + "\n"};
  return {.type = "text/html; charset=utf-8", .body = std::move(*html)};
}

}  // namespace cfgprof
