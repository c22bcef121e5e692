#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "output/shared/view_options.h"
#include "query/function/profile_browser.h"
#include "serve/request_query.h"

namespace cfgprof {

/// The explorer's page, and the functions that it asks for, from a database that may be growing.
class ExplorerSite {
 public:
  ExplorerSite(RequestQuery query, const ViewOptions& options, double infrequent_share)
      : query_(std::move(query)), options_(options), infrequent_share_(infrequent_share) {}

  /// The routes must not outlive this site.
  Routes routes();

  /// Call this now and then: while a snapshot is open, SQLite cannot truncate the database's write-ahead log.
  void release_old_snapshot();

 private:
  struct Snapshot {
    Snapshot(Catalogue opened, double infrequent_share)
        : catalogue(std::move(opened)), browser(catalogue, infrequent_share) {}

    Catalogue catalogue;
    ProfileBrowser browser;
    QueryFields selection;
    std::chrono::steady_clock::time_point taken = std::chrono::steady_clock::now();
  };

  Result<> take_snapshot(const QueryFields& selection);
  Result<std::string> page(const QueryFields& selection);
  /// Gives the function that the fields name, with a snapshot of the selection that they make.
  Result<FunctionKey> prepare_for(QueryFields fields);
  Result<std::string> function(const QueryFields& fields);
  Result<std::string> pipeline(QueryFields fields);

  RequestQuery query_;
  ViewOptions options_;
  double infrequent_share_;
  std::mutex mutex_;
  std::unique_ptr<Snapshot> snapshot_;
};

}  // namespace cfgprof
