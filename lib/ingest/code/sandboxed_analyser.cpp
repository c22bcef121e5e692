#include "ingest/code/sandboxed_analyser.h"

#include <sys/stat.h>

#include <set>

#include "analysis/estimate/analyser.h"
#include "analysis/recover/likely_functions.h"
#include "base/clocks.h"
#include "ingest/code/message_lists.h"
#include "ingest/jit/jit_requests.h"
#include "model/code/analysis_codec.h"

namespace cfgprof {
namespace {

enum class Request : std::uint8_t { Outline, Analyse, ListFunctions, Jit };

// Kept short, since batches are not written while a request runs.
constexpr std::chrono::seconds kAnalysisTimeout{5};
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

Bytes answer_outline(const ElfImage& image) {
  const FileOutline outline = outline_file(image);
  ByteWriter out;
  out.text(outline.module.identity);
  out.text(outline.module.build_id);
  out.text(name_of(outline.module.architecture));
  out.text(outline.code_hash);
  out.varint(outline.size);
  write_list<FileRange>(out, outline.extents);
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

  ASSIGN_OR_RETURN(const Bytes reply,
                   sandbox_.call(start_request(Request::Outline, file).view(), file.file.get(), timeout));
  ByteReader in(reply);
  FileOutline outline{.module = {.path = file.path, .kind = file.kind}, .changed = changed};
  outline.module.identity = in.text("identity");
  outline.module.build_id = in.text("build-id");
  outline.module.architecture = architecture_named(in.text("architecture"));
  outline.code_hash = in.text("code hash");
  outline.size = in.varint("size");
  outline.extents = read_list<FileRange>(in);
  RETURN_IF_ERROR(in.status());
  if (outlines_.size() == kMaxCachedOutlines) outlines_.clear();
  return outlines_[key] = std::move(outline);
}

Result<SampledAnalyses> SandboxedAnalyser::analyse(const MappedFile& file, std::span<const FileOffset> offsets,
                                                   Nanoseconds budget) {
  ByteWriter request = start_request(Request::Analyse, file);
  request.write(std::min<Nanoseconds>(budget, kAnalysisTimeout / 5));
  write_list(request, offsets);
  ASSIGN_OR_RETURN(const Bytes reply, sandbox_.call(request.view(), file.file.get(), kAnalysisTimeout));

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
  return sandbox_.call(start_request(Request::ListFunctions, file).view(), file.file.get(), kAnalysisTimeout);
}

Result<Bytes> SandboxedAnalyser::parse_jit_file(ByteView jit_request, int file) {
  ByteWriter request;
  request.write(Request::Jit);
  request.append(jit_request);
  return sandbox_.call(request.view(), file, kAnalysisTimeout);
}

}  // namespace cfgprof
