#include "ingest/code/estimate_store.h"

#include <utility>

#include "analysis/estimate/analyser.h"
#include "model/code/analysis_codec.h"

namespace cfgprof {

Result<std::unique_ptr<EstimateStore>> EstimateStore::open(const std::string& database, const ElfImage& image,
                                                           Strategy strategy) {
  ASSIGN_OR_RETURN(const FileDescriptor file, open_regular_file(image.path()));
  ASSIGN_OR_RETURN(SqliteWriter writer, SqliteWriter::open(database));
  FileOutline outline = outline_file(image);
  RETURN_IF_ERROR(archive_code(writer, outline, file.get()));
  return std::make_unique<EstimateStore>(std::move(writer), std::move(outline), strategy);
}

void EstimateStore::add(const AnalysedFunction& analysed) {
  EncodedAnalysis encoded{analysed.cfg.address, encode_analysis(analysed)};
  const std::scoped_lock lock(mutex_);
  pending_.push_back(std::move(encoded));
}

Result<> EstimateStore::flush() {
  const std::scoped_lock lock(mutex_);
  if (pending_.empty()) return {};
  return writer_.add_analyses(file_.module, file_.size, analyser_tag(strategy_), std::exchange(pending_, {}));
}

}  // namespace cfgprof
