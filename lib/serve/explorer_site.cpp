#include "serve/explorer_site.h"

#include "base/text_fields.h"
#include "query/summary/ranking.h"
#include "web/explorer/explorer_page.h"

namespace cfgprof {
namespace {

constexpr std::chrono::seconds kMaxSnapshotAge{30};

Reply part_reply(Result<std::string> json) {
  if (json) return {.type = "application/json", .body = std::move(*json)};
  return {status_of(json.error()), "application/json", page_failure(json.error().message)};
}

}  // namespace

Routes ExplorerSite::routes() {
  using Fields = const QueryFields&;
  return {{"/", [this](Fields fields) { return page_reply(page(selecting_fields(fields))); }},
          {"/function", [this](Fields fields) { return part_reply(function(fields)); }},
          {"/pipeline", [this](Fields fields) { return part_reply(pipeline(fields)); }}};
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

Result<FunctionKey> ExplorerSite::prepare_for(QueryFields fields) {
  const std::optional<FunctionKey> key = FunctionKey::parse(remove_field(fields, "key").value_or(""));
  if (!key) return Failure(Error{"the link names no function", ENOENT});
  if (!snapshot_ || snapshot_->selection != fields) RETURN_IF_ERROR(take_snapshot(fields));
  return *key;
}

Result<std::string> ExplorerSite::function(const QueryFields& fields) {
  const std::scoped_lock lock(mutex_);
  ASSIGN_OR_RETURN(const FunctionKey key, prepare_for(fields));
  ASSIGN_OR_RETURN(const ExploredFunction explored, snapshot_->browser.explore(key));
  return page_function(explored, options_);
}

Result<std::string> ExplorerSite::pipeline(QueryFields fields) {
  const auto block = parse_number<std::uint32_t>(remove_field(fields, "block").value_or(""));
  const std::scoped_lock lock(mutex_);
  ASSIGN_OR_RETURN(const FunctionKey key, prepare_for(std::move(fields)));
  return page_pipeline(snapshot_->browser.simulate(key, block ? std::optional(block_id(*block)) : std::nullopt));
}

}  // namespace cfgprof
