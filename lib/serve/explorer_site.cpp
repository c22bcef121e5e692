#include "serve/explorer_site.h"

#include "model/text.h"
#include "report/explorer_page.h"
#include "report/page_function.h"

namespace cfgprof {
namespace {

constexpr std::chrono::seconds kSnapshotLife{30};
constexpr int kNotFound = 404;
constexpr int kUnavailable = 503;

}  // namespace

Routes ExplorerSite::routes() {
  const auto serve_page = [this](const QueryFields&) -> Reply {
    Result<std::string> html = page();
    if (!html) return {kUnavailable, "text/plain; charset=utf-8", printable(html.error().message) + "\n"};
    return {.type = "text/html; charset=utf-8", .body = std::move(*html)};
  };
  const auto serve_function = [this](const QueryFields& fields) -> Reply {
    Result<std::string> json = function(fields);
    if (json) return {.type = "application/json", .body = std::move(*json)};
    return {json.error().system_code == ENOENT ? kNotFound : kUnavailable, "application/json",
            page_failure(json.error().message)};
  };
  return {{"/", serve_page}, {"/function", serve_function}};
}

void ExplorerSite::release_old_snapshot() {
  const std::unique_lock lock(mutex_, std::try_to_lock);  // a long request must not keep signals waiting
  if (lock && snapshot_ && std::chrono::steady_clock::now() - snapshot_->taken > kSnapshotLife) snapshot_.reset();
}

Result<> ExplorerSite::take_snapshot() {
  snapshot_.reset();
  ASSIGN_OR_RETURN(Catalogue catalogue, Catalogue::open(query_));
  snapshot_ = std::make_unique<Snapshot>(std::move(catalogue), infrequent_share_);
  return {};
}

Result<std::string> ExplorerSite::page() {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(take_snapshot());
  ASSIGN_OR_RETURN(Ranking ranking, rank_functions(snapshot_->catalogue, 0, [](auto...) {}));
  return ExplorerPage(std::move(ranking), options_).live();
}

Result<std::string> ExplorerSite::function(const QueryFields& fields) {
  const auto field = fields.find("key");
  const std::optional<FunctionKey> key = field == fields.end() ? std::nullopt : FunctionKey::parse(field->second);
  if (!key) return Failure(Error{"the link names no function", ENOENT});
  const std::scoped_lock lock(mutex_);
  if (!snapshot_) RETURN_IF_ERROR(take_snapshot());
  ASSIGN_OR_RETURN(const ExploredFunction explored, snapshot_->browser.explore(*key));
  return page_function(explored, options_);
}

}  // namespace cfgprof
