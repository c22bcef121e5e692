#include "ingest/code/sandboxed_analyser.h"

#include <sys/stat.h>

#include <set>

#include "analysis/estimate/analyser.h"
#include "analysis/recover/functions/likely_functions.h"
#include "base/clocks.h"
#include "binary/debug/debug_file.h"
#include "ingest/code/message_lists.h"
#include "ingest/jit/jit_requests.h"
#include "model/code/analysis_codec.h"

namespace cfgprof {
namespace {

enum class Request : std::uint8_t { Outline, Analyse, ListFunctions, DebugSections, Jit };

// Kept short, since batches are not written while a request runs.
constexpr std::chrono::seconds kAnalysisTimeout{5};
// For the requests whose failure loses something. On a saturated Kubernetes node the daemon gets about 2% of a CPU.
constexpr int kMaxRenewals = 9;
constexpr int kMaxJitRenewals = 3;
constexpr std::size_t kMaxCachedOutlines = 1024;
constexpr std::size_t kMaxAnalysisReplyBytes = std::size_t{512} << 10;  // keeps the collector's memory small
// With the file's pages and the program's own, that leaves the collector 40 of the 64 MB that the two may take.
constexpr std::size_t kMaxAnalyserHeapBytes = std::size_t{6} << 20;
constexpr std::size_t kMaxAnalyserMessageBytes = std::size_t{64} << 20;

ByteWriter start_request(Request request, const MappedFile& file) {
  ByteWriter out;
  out.write(request);
  out.text(file.path);
  return out;
}

void write_clues(ByteWriter& out, const DebugClues& clues) {
  for (const bool flag : {clues.is_go, clues.has_dwarf, clues.has_symbols}) out.varint(flag ? 1 : 0);
  out.write(clues.link_checksum);
  out.text(clues.link_name);
}

DebugClues read_clues(ByteReader& in) {
  return {in.varint("go") != 0, in.varint("dwarf") != 0, in.varint("symbols") != 0, in.read<std::uint32_t>("checksum"),
          std::string(in.text("link"))};
}

Bytes answer_outline(const ElfImage& image) {
  const FileOutline outline = outline_file(image);
  ByteWriter out;
  out.text(outline.module.identity);
  out.text(outline.module.build_id);
  out.text(name_of(outline.module.architecture));
  out.text(outline.code_hash);
  out.varint(outline.size);
  write_list<FileRange>(out, outline.extents);
  write_clues(out, outline.debug);
  return out.take();
}

Result<Bytes> answer_debug_sections(FileDescriptor file, ByteReader& request) {
  ASSIGN_OR_RETURN(const ElfImage image, ElfImage::open(std::move(file), "it", ElfUse::SectionsOnly));
  const std::string_view build_id = request.text("build-id");
  const DebugClues binary = read_clues(request);
  const std::uint64_t max_bytes = request.varint("room");
  // A binary with DWARF is its own debug file.
  const bool is_of_build =
      binary.has_dwarf ||
      (build_id.empty() ? debug_link_checksum(image.bytes()) == binary.link_checksum : image.build_id() == build_id);
  if (!is_of_build) return fail("it is of another build");
  const std::vector<FileRange> ranges = debug_sections_to_keep(image, binary, max_bytes);
  const bool adds_dwarf = ranges.size() > debug_sections_to_keep(image, binary).size();
  const bool adds_symbols = !binary.has_symbols && debug_clues_of(image).has_symbols;
  if (!adds_dwarf && !adds_symbols) return fail("it has no DWARF that fits, and no symbols that the binary lacks");
  ByteWriter out;
  write_list<FileRange>(out, ranges);
  return out.take();
}

/// One range for each part of the function, padding between its blocks included.
void add_covered(std::vector<FileRange>& covered, const Cfg& cfg, std::span<const LoadSegment> segments) {
  constexpr std::uint64_t kMaxPadding = 15;
  const std::size_t first = covered.size();
  for (const Block& block : cfg.blocks) {
    const std::optional<FileOffset> start = to_file_offset(segments, block.range.start);
    if (!start) continue;
    if (covered.size() == first || *start - covered.back().end > kMaxPadding) covered.push_back({*start, *start});
    covered.back().end = *start + block.range.size();
  }
}

Result<Bytes> answer_analyse(ElfImage image, ByteReader& request) {
  if (FileOutline{.extents = image.analysis_extents()}.extent_bytes() > SandboxedAnalyser::kMaxAnalysedBytes) {
    return fail("it is too large");
  }
  const Nanoseconds deadline = read_clock(CLOCK_PROCESS_CPUTIME_ID) + request.read<Nanoseconds>("budget");
  ASSIGN_OR_RETURN(const Program program, Program::open(std::move(image)));
  const std::span<const LoadSegment> segments = program.image().segments();

  ByteWriter out;
  std::vector<FileRange> covered;
  std::set<FunctionId> done;
  for (const FileOffset offset : read_list<FileOffset>(request)) {
    const std::optional<ElfAddress> address = to_elf_address(segments, offset);
    const std::optional<FunctionId> function = address ? program.function_at(*address) : std::nullopt;
    covered.push_back({offset, offset + 1});
    if (!function || !done.insert(*function).second) continue;
    if (const Result<AnalysedFunction> analysed = analyse(program, *function, Strategy::Heuristic)) {
      out.text(as_text(encode_analysis(*analysed)));
      out.write(analysed->cfg.address);
      add_covered(covered, analysed->cfg, segments);
    }
    if (read_clock(CLOCK_PROCESS_CPUTIME_ID) >= deadline || out.view().size() >= kMaxAnalysisReplyBytes) break;
  }
  out.text("");
  write_list<FileRange>(out, covered);
  return out.take();
}

Result<Bytes> answer_request(ByteView bytes, FileDescriptor file) {
  ByteReader request(bytes);
  const auto kind = request.read<Request>("request");
  if (kind == Request::Jit) return answer_jit_request(bytes.subspan(request.position()), file.get());
  if (kind == Request::DebugSections) return answer_debug_sections(std::move(file), request);
  ASSIGN_OR_RETURN(ElfImage image, ElfImage::open(std::move(file), std::string(request.text("path"))));
  if (kind == Request::Outline) return answer_outline(image);
  if (kind == Request::ListFunctions) return list_likely_functions(image);
  return answer_analyse(std::move(image), request);
}

Result<> run_analyser(Channel& parent) { return serve_sandboxed(parent, kMaxAnalyserHeapBytes, answer_request); }

}  // namespace

const ChildRole SandboxedAnalyser::kChild{
    .name = "cfgprof-analyser", .run = run_analyser, .max_message_bytes = kMaxAnalyserMessageBytes};

Result<FileOutline> SandboxedAnalyser::outline(const MappedFile& file, std::chrono::milliseconds timeout) {
  const Nanoseconds changed = change_time(file.file.get());
  struct stat status{};
  ::fstat(file.file.get(), &status);
  const std::string key =
      fmt::format("{} {} {} {} {}", status.st_dev, status.st_ino, status.st_size, changed.count(), file.path);
  if (const auto known = outlines_.find(key); known != outlines_.end()) return known->second;

  ASSIGN_OR_RETURN(const Bytes reply, sandbox_.call(start_request(Request::Outline, file).view(), file.file.get(),
                                                    {timeout, kMaxRenewals}));
  ByteReader in(reply);
  FileOutline outline{.module = {.path = file.path, .kind = file.kind}, .changed = changed};
  outline.module.identity = in.text("identity");
  outline.module.build_id = in.text("build-id");
  outline.module.architecture = architecture_named(in.text("architecture"));
  outline.code_hash = in.text("code hash");
  outline.size = in.varint("size");
  outline.extents = read_list<FileRange>(in);
  outline.debug = read_clues(in);
  RETURN_IF_ERROR(in.status());
  if (outlines_.size() == kMaxCachedOutlines) outlines_.clear();
  return outlines_[key] = std::move(outline);
}

Result<SampledAnalyses> SandboxedAnalyser::analyse(const MappedFile& file, std::span<const FileOffset> offsets,
                                                   Nanoseconds budget) {
  ByteWriter request = start_request(Request::Analyse, file);
  request.write(std::min<Nanoseconds>(budget, kAnalysisTimeout / 5));
  write_list(request, offsets);
  ASSIGN_OR_RETURN(const Bytes reply, sandbox_.call(request.view(), file.file.get(), {kAnalysisTimeout}));

  ByteReader in(reply);
  SampledAnalyses analyses;
  for (auto bytes = as_bytes(in.text("analysis")); !bytes.empty(); bytes = as_bytes(in.text("analysis"))) {
    analyses.functions.push_back({in.read<ElfAddress>("function"), Bytes(bytes.begin(), bytes.end())});
  }
  analyses.covered = read_list<FileRange>(in);
  RETURN_IF_ERROR(in.status());
  return analyses;
}

Result<Bytes> SandboxedAnalyser::list_functions(const MappedFile& file) {
  return sandbox_.call(start_request(Request::ListFunctions, file).view(), file.file.get(), {kAnalysisTimeout});
}

Result<std::vector<FileRange>> SandboxedAnalyser::debug_sections(const FileDescriptor& debug_file,
                                                                 const FileOutline& build, std::uint64_t max_bytes) {
  ByteWriter request;
  request.write(Request::DebugSections);
  request.text(build.module.build_id);
  write_clues(request, build.debug);
  request.varint(max_bytes);
  ASSIGN_OR_RETURN(const Bytes reply, sandbox_.call(request.view(), debug_file.get(), {kOutlineTimeout, kMaxRenewals}));
  ByteReader in(reply);
  std::vector<FileRange> ranges = read_list<FileRange>(in);
  RETURN_IF_ERROR(in.status());
  if (ranges.empty() || total_size(ranges) > max_bytes) return fail("there is no room for it");
  return ranges;
}

Result<Bytes> SandboxedAnalyser::parse_jit_file(ByteView jit_request, int file) {
  ByteWriter request;
  request.write(Request::Jit);
  request.append(jit_request);
  return sandbox_.call(request.view(), file, {kAnalysisTimeout, kMaxJitRenewals});
}

}  // namespace cfgprof
