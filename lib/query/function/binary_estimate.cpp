#include "query/function/binary_estimate.h"

#include "analysis/estimate/analyser.h"
#include "analysis/estimate/estimate.h"
#include "ingest/code/code_archive.h"
#include "model/code/analysis_codec.h"
#include "query/names/function_search.h"

namespace cfgprof {

Result<BinaryEstimate> BinaryEstimate::open(const std::string& path, Strategy strategy,
                                            const std::optional<std::string>& database) {
  ASSIGN_OR_RETURN(const FileDescriptor file, open_regular_file(path));
  // The path as a collector would see it, so that both give unnamed functions the same names.
  ASSIGN_OR_RETURN(Program program, ElfImage::open(real_path(path)).and_then(Program::open));
  BinaryEstimate binary(std::move(program), strategy);
  if (database) {
    ASSIGN_OR_RETURN(SqliteWriter store, SqliteWriter::open(*database));
    FileOutline outline = outline_file(binary.program_.image());
    RETURN_IF_ERROR(archive_code(store, outline, file.get()));
    binary.module_ = outline.module;
    binary.store_ = std::move(store);
  }
  return binary;
}

Result<std::vector<FunctionId>> BinaryEstimate::functions(const std::optional<std::string>& name) const {
  if (name) {
    FunctionSearch search(*name);
    RETURN_IF_ERROR(search.look_in(module_, program_));
    return search.result().map([](FunctionId function) { return std::vector{function}; });
  }
  std::vector<FunctionId> all(program_.function_count());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = function_id(i);
  return all;
}

Result<FunctionProfile> BinaryEstimate::profile(FunctionId function, double infrequent_share) {
  ASSIGN_OR_RETURN(AnalysedFunction analysed, analyse(program_, function, strategy_));
  if (store_) {
    EncodedAnalysis encoded{analysed.cfg.address, encode_analysis(analysed)};
    const std::scoped_lock lock(*pending_mutex_);
    pending_.push_back(std::move(encoded));
  }
  return static_profile(std::move(analysed), infrequent_share);
}

Result<> BinaryEstimate::store_pending() {
  const std::scoped_lock lock(*pending_mutex_);
  if (!store_ || pending_.empty()) return {};
  return store_->add_analyses(module_, program_.image().file_size(), analyser_tag(strategy_),
                              std::exchange(pending_, {}));
}

}  // namespace cfgprof
