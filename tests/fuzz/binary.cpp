// Any bytes as an ELF file, from its headers to each function's graph, estimate and disassembly.

#include "analysis/estimate/estimate.h"
#include "analysis/recover/program.h"
#include "input.h"

namespace cfgprof::test {
namespace {

void analyse_function(const Program& program, FunctionId id) {
  Result<Cfg> cfg = program.recover(id);
  if (!cfg) return;
  require(cfg->block(cfg->entry).range.start == program.address_of(id), "a graph starts at its function");
  for (const Edge& edge : cfg->edges) {
    require(!edge.to || cfg->block(*edge.to).range.start == edge.target, "an edge leads to the start of a block");
  }
  StaticEstimate estimated = estimate(*cfg, Strategy::Heuristic);
  FunctionProfile profile = static_profile({std::move(*cfg), std::move(estimated)}, 0.01);
  program.describe(profile);
}

void analyse_bytes(ByteView bytes) {
  Result<ElfImage> image = ElfImage::open(file_holding(bytes), "input");
  if (!image) return;
  require(!image->module().identity.empty() && !image->code_hash().empty(), "a file has an identity");
  for (const FileRange extent : image->analysis_extents()) {
    require(raw(extent.end) <= bytes.size(), "what is to be stored lies in the file");
  }
  const Result<Program> program = Program::open(std::move(*image));
  if (!program) return;
  for (std::size_t i = 0; i < program->function_count(); ++i) analyse_function(*program, function_id(i));
}

}  // namespace
}  // namespace cfgprof::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cfgprof::test::analyse_bytes({data, size});
  return 0;
}
