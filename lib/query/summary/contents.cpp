#include "query/summary/contents.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "query/catalogue/database.h"
#include "storage/ship/spool.h"

namespace cfgprof {
namespace {

Result<Catalogue> open_everything(Query query) {
  query.all_runs = true;
  query.all_events = true;
  return Catalogue::open(std::move(query));
}

}  // namespace

Result<BuildList> list_builds(Query query) {
  query.all_runs = true;
  ASSIGN_OR_RETURN(const Catalogue everything, open_everything(query));
  ASSIGN_OR_RETURN(const Catalogue measured, Catalogue::open(query));
  std::map<std::string_view, double> shares;
  for (const StoredBuild& build : measured.sampled_builds())
    shares[build.summary.module.identity] = measured.share_of(build);

  const bool takes_all = query.selection.takes_all() && !query.event;
  BuildList list{.measure = measured.measure()};
  for (const StoredBuild& build : takes_all ? everything.builds() : everything.sampled_builds()) {
    list.builds.emplace_back(build.summary).share = shares[build.summary.module.identity];
  }
  std::ranges::stable_sort(list.builds, std::greater(), &BuildSummary::share);
  return list;
}

Result<std::vector<LabelSummary>> list_labels(Query query) {
  ASSIGN_OR_RETURN(const Catalogue catalogue, open_everything(std::move(query)));
  return catalogue.database()->labels(catalogue.query().selection, catalogue.chosen_builds());
}

Result<> add_database_status(Status& status, const std::string& database) {
  ASSIGN_OR_RETURN(const Database reader, open_database(database));
  ASSIGN_OR_RETURN(DatabaseSummary summary, reader->summary());
  if (summary.last_run && ::access(database.c_str(), F_OK) == 0) {  // ClickHouse has no spool
    ASSIGN_OR_RETURN(status.spool, summarise_spool(database));
  }
  status.database = std::move(summary);
  return {};
}

}  // namespace cfgprof
