// Any bytes as an ELF file, from its headers to each function's graph, estimate, disassembly and source lines.

#include "analysis/estimate/estimate.h"
#include "analysis/recover/program.h"
#include "binary/debug/debug_info.h"
#include "input.h"

namespace cfgprof::test {
namespace {

void analyse_function(const Program& program, FunctionId id, std::span<DebugInfo> kinds_of_lines) {
  Result<Cfg> cfg = program.recover(id);
  if (!cfg) return;
  require(cfg->block(cfg->entry).range.start == program.address_of(id), "a graph starts at its function");
  for (const Edge& edge : cfg->edges) {
    require(!edge.to || cfg->block(*edge.to).range.start == edge.target, "an edge leads to the start of a block");
  }
  for (DebugInfo& lines : kinds_of_lines) {
    const SourceMap source = lines.map(cfg->instructions);
    for (std::uint32_t i = 0; i < source.positions.size(); ++i) {
      const SourcePosition& at = source.positions[i];
      require(at.file < source.files.size() && at.function < source.functions.size(), "a position's indexes are valid");
      require(!at.inlined_at || *at.inlined_at < i, "an inline chain ends");
    }
  }
  StaticEstimate estimated = estimate(*cfg, Strategy::Heuristic);
  FunctionProfile profile = static_profile({std::move(*cfg), std::move(estimated)}, 0.01);
  program.describe(profile);
}

/// The file is also its own package of split DWARF.
std::vector<DebugInfo> lines_in(const ElfImage& image, const FileDescriptor& file) {
  std::vector<DebugInfo> kinds;
  if (Result<DebugFile> debug = DebugFile::open(path_of_descriptor(file));
      debug && debug->read_dwarf().value_or(false)) {
    debug->set_split_places({.packages = {path_of_descriptor(file)}, .folders = {}});
    kinds.emplace_back(DwarfLines(std::move(*debug)));
  }
  if (std::optional<GoLines> go = GoLines::find(image, {})) kinds.emplace_back(std::move(*go));
  return kinds;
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
  const FileDescriptor file = file_holding(bytes);
  std::vector<DebugInfo> lines = lines_in(program->image(), file);
  for (const FunctionId id : program->functions()) analyse_function(*program, id, lines);
}

}  // namespace
}  // namespace cfgprof::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cfgprof::test::analyse_bytes({data, size});
  return 0;
}
