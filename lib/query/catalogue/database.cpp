#include "query/catalogue/database.h"

#include <fnmatch.h>
#include <unistd.h>

#include <mutex>

#include "storage/clickhouse/fleet_reader.h"
#include "storage/sqlite/sqlite_reader.h"

namespace cfgprof {
namespace {

/// Makes a reader thread-safe, by running one call at a time.
class LockedReader final : public EvidenceReader {
 public:
  explicit LockedReader(std::unique_ptr<EvidenceReader> reader) : reader_(std::move(reader)) {}

  Result<std::vector<StoredBuild>> builds(const Selection& selection) override {
    return locked(&EvidenceReader::builds, selection);
  }
  Result<std::vector<StoredRun>> local_runs(const Selection& selection) override {
    return locked(&EvidenceReader::local_runs, selection);
  }
  Result<std::vector<LabelSummary>> labels(const Selection& selection,
                                           const std::vector<std::string>& identities) override {
    return locked(&EvidenceReader::labels, selection, identities);
  }
  Result<Evidence> evidence(const Selection& selection, const std::string& identity, EvidenceDetail detail) override {
    return locked(&EvidenceReader::evidence, selection, identity, detail);
  }
  Result<Evidence> evidence_in(const Selection& selection, const CodePart& part, EvidenceDetail detail) override {
    return locked(&EvidenceReader::evidence_in, selection, part, detail);
  }
  Result<FileDescriptor> code(const std::string& identity) override { return locked(&EvidenceReader::code, identity); }
  Result<std::optional<Bytes>> analysis(const std::string& identity, ElfAddress function,
                                        std::string_view analyser) override {
    return locked(&EvidenceReader::analysis, identity, function, analyser);
  }
  Result<CpuModel> cpu_model(const Selection& selection, const std::string& identity) override {
    return locked(&EvidenceReader::cpu_model, selection, identity);
  }
  Result<DatabaseSummary> summary() override { return locked(&EvidenceReader::summary); }
  Result<std::vector<LabelExposure>> label_exposures(const Selection& selection) override {
    return locked(&EvidenceReader::label_exposures, selection);
  }
  Result<std::vector<HistoryRow>> history(const Selection& selection, std::chrono::seconds step,
                                          const std::vector<CodePart>& parts) override {
    return locked(&EvidenceReader::history, selection, step, parts);
  }
  Result<std::vector<HostHealth>> health(const Selection& selection) override {
    return locked(&EvidenceReader::health, selection);
  }

 private:
  template <typename Answer, typename... Parameters, typename... Arguments>
  Answer locked(Answer (EvidenceReader::*query)(Parameters...), const Arguments&... arguments) {
    const std::scoped_lock lock(mutex_);
    return (*reader_.*query)(arguments...);
  }

  std::mutex mutex_;
  std::unique_ptr<EvidenceReader> reader_;
};

/// True for a URL without its scheme, such as `db:8123/fleet`, but not for `run-14:30.db`.
bool resembles_server(const std::string& name) {
  return ::fnmatch("+([!/]):[0-9][0-9]+([0-9])?(/*)", name.c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace

Result<std::unique_ptr<EvidenceReader>> open_database(const std::string& database) {
  if (is_url(database)) return access_from_environment(database).and_then(open_fleet_reader);
  if (::access(database.c_str(), F_OK) != 0 && errno == ENOENT) {
    if (resembles_server(database)) {
      return fail("there is no database {}; a server's URL begins with http:// or https://", database);
    }
    return fail("there is no database {}; make one with `cfgprof record -- COMMAND`, or name one with --db", database);
  }
  ASSIGN_OR_RETURN(auto reader, open_sqlite_reader(database));
  return std::make_unique<LockedReader>(std::move(reader));
}

}  // namespace cfgprof
