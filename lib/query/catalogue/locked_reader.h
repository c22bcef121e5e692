#pragma once

#include <memory>
#include <mutex>

#include "storage/evidence_reader.h"

namespace cfgprof {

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

}  // namespace cfgprof
