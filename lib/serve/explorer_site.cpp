#include "serve/explorer_site.h"

#include "query/summary/ranking.h"
#include "web/explorer/explorer_page.h"

namespace cfgprof {
namespace {

constexpr std::chrono::seconds kMaxSnapshotAge{30};

}  // namespace

Routes ExplorerSite::routes() {
  const auto serve_page = [this](const QueryFields& fields) { return page_reply(page(fields)); };
  const auto serve_function = [this](const QueryFields& fields) -> Reply {
    Result<std::string> json = function(fields);
    if (json) return {.type = "application/json", .body = std::move(*json)};
    return {status_of(json.error()), "application/json", page_failure(json.error().message)};
  };
  return {{"/", serve_page}, {"/function", serve_function}};
}

void ExplorerSite::release_old_snapshot() {
  const std::unique_lock lock(mutex_, std::try_to_lock);  // a long request must not keep signals waiting
  if (lock && snapshot_ && std::chrono::steady_clock::now() - snapshot_->taken > kMaxSnapshotAge) snapshot_.reset();
}

Result<> ExplorerSite::take_snapshot(const QueryFields& selection) {
  snapshot_.reset();
  ASSIGN_OR_RETURN(Catalogue catalogue, query_(selection).and_then(Catalogue::open));
  snapshot_ = std::make_unique<Snapshot>(std::move(catalogue), infrequent_share_);
  snapshot_->selection = selection;
  return {};
}

Result<std::string> ExplorerSite::page(const QueryFields& selection) {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(take_snapshot(selection));
  ASSIGN_OR_RETURN(Ranking ranking, rank_functions(snapshot_->catalogue, 0, [](auto...) {}));
  return ExplorerPage(std::move(ranking), options_).live();
}

Result<std::string> ExplorerSite::function(QueryFields fields) {
  const std::optional<FunctionKey> key = FunctionKey::parse(remove_field(fields, "key").value_or(""));
  if (!key) return Failure(Error{"the link names no function", ENOENT});
  const std::scoped_lock lock(mutex_);
  if (!snapshot_ || snapshot_->selection != fields) RETURN_IF_ERROR(take_snapshot(fields));
  ASSIGN_OR_RETURN(const ExploredFunction explored, snapshot_->browser.explore(*key));
  return page_function(explored, options_);
}

}  // namespace cfgprof
