#include "binary/debug/stored_lines.h"

#include <algorithm>
#include <utility>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"
#include "binary/debug/pseudo_probes.h"
#include "binary/debug/source_map_builder.h"

// The layout, which databases hold, is in docs/internals/storage.md.

namespace cfgprof {
namespace {

/// Instructions in a row that have one position.
struct LineRun {
  ElfAddress start{};
  std::optional<std::uint32_t> position;
};

struct UnpackedLines {
  SourceMap source;  // without `position_of`
  std::vector<SourceVersion> versions;
  std::vector<LineRun> runs;
};

void write_optional_index(ByteWriter& out, std::optional<std::uint32_t> index) {
  out.varint(index ? std::uint64_t{*index} + 1 : 0);
}

std::uint32_t read_line_number(ByteReader& in) { return static_cast<std::uint32_t>(in.varint("number")); }

std::uint32_t read_index_below(ByteReader& in, std::size_t size) {
  const std::uint64_t index = in.varint("index");
  if (index >= size) in.reject("an index is out of range");
  return static_cast<std::uint32_t>(index);
}

std::optional<std::uint32_t> read_optional_index(ByteReader& in, std::size_t size) {
  const std::uint32_t index = read_index_below(in, size + 1);
  return index == 0 ? std::nullopt : std::optional(index - 1);
}

Result<UnpackedLines> unpack_lines(const PackedLines& packed) {
  ASSIGN_OR_RETURN(const Bytes plain, decompress(packed.compressed, PackedLines::kMaxBytes));
  ByteReader in(plain);
  UnpackedLines lines;
  auto& [files, functions, positions, position_of] = lines.source;
  for (std::size_t left = in.count("files"); left > 0 && in.ok(); --left) {
    files.emplace_back(in.text("path"));
    lines.versions.push_back({std::string(in.text("digest")), in.varint("is newer") != 0});
  }
  for (std::size_t left = in.count("functions"); left > 0 && in.ok(); --left) {
    functions.push_back({std::string(in.text("name")), std::string(in.text("linkage name")),
                         read_index_below(in, files.size()), read_line_number(in)});
  }
  for (std::size_t left = in.count("positions"); left > 0 && in.ok(); --left) {
    positions.push_back({read_index_below(in, functions.size()), read_index_below(in, files.size()),
                         read_line_number(in), read_line_number(in), read_line_number(in),
                         read_optional_index(in, positions.size())});
  }
  ElfAddress start = packed.range.start;
  for (std::size_t left = in.count("runs"); left > 0 && in.ok(); --left) {
    const std::uint64_t distance = in.varint("distance");
    if (distance >= packed.range.end - start) in.reject("an address is out of range");
    start = start + distance;
    lines.runs.push_back({start, read_optional_index(in, positions.size())});
  }
  RETURN_IF_ERROR(in.status());
  return lines;
}

/// Runs may have seen different versions of a file. One that was no newer than the build is the right one.
void keep_better(SourceVersion& known, const SourceVersion& seen) {
  if (!seen.digest.empty() && (known.digest.empty() || (known.is_newer_than_build && !seen.is_newer_than_build)))
    known = seen;
}

/// Adds the map of one function or part. Returns where each of its positions has gone.
std::vector<std::uint32_t> add_part(const SourceMap& part, SourceMapBuilder& joined) {
  std::vector<std::uint32_t> files;
  files.reserve(part.files.size());
  for (const std::string& path : part.files) files.push_back(joined.index_of(path));
  std::vector<std::uint32_t> functions;
  for (SourceFunction function : part.functions) {
    function.file = files[function.file];
    functions.push_back(joined.index_of(function));
  }
  std::vector<std::uint32_t> positions;
  for (SourcePosition at : part.positions) {
    at.function = functions[at.function];
    at.file = files[at.file];
    if (at.inlined_at) at.inlined_at = positions[*at.inlined_at];
    positions.push_back(joined.index_of(at));
  }
  return positions;
}

}  // namespace

PackedLines pack_lines(ElfRange range, std::span<const Instruction> instructions, const SourceMap& source,
                       std::span<const SourceVersion> versions) {
  // The bindings name every field, so that a new one cannot be forgotten here.
  ByteWriter out;
  out.varint(source.files.size());
  for (std::size_t file = 0; file < source.files.size(); ++file) {
    out.text(source.files[file]);
    out.text(versions[file].digest);
    out.varint(versions[file].is_newer_than_build ? 1 : 0);
  }
  out.varint(source.functions.size());
  for (const auto& [name, linkage_name, file, line] : source.functions) {
    out.text(name);
    out.text(linkage_name);
    for (const std::uint32_t number : {file, line}) out.varint(number);
  }
  out.varint(source.positions.size());
  for (const auto& [function, file, line, column, discriminator, inlined_at] : source.positions) {
    for (const std::uint32_t number : {function, file, line, column, discriminator}) out.varint(number);
    write_optional_index(out, inlined_at);
  }
  std::vector<LineRun> runs;
  for (std::size_t i = 0; i < source.position_of.size(); ++i) {
    if (i == 0 || source.position_of[i] != runs.back().position)
      runs.push_back({instructions[i].address, source.position_of[i]});
  }
  out.varint(runs.size());
  for (ElfAddress previous = range.start; const LineRun& run : runs) {
    out.varint(run.start - std::exchange(previous, run.start));
    write_optional_index(out, run.position);
  }
  return {range, compress(out.view())};
}

bool StoredLines::has_dwarf() const {
  const Result<ElfImage> image = ElfImage::open(path(), ElfUse::SectionsOnly);
  if (!image) return false;
  return std::ranges::any_of(image->sections(), [](const Section& section) {
    // One that was left out is zeros, and none begins with those.
    return (section.name == ".debug_info" || section.name == ".zdebug_info") &&
           ByteReader(section.bytes).read<std::uint32_t>("size") != 0;
  });
}

bool StoredLines::has_positions() const {
  return !functions_.empty() || ElfImage::open(path(), ElfUse::SectionsOnly).map(has_pseudo_probes).value_or(false);
}

SourceMap StoredLines::map(std::span<const Instruction> instructions) {
  SourceMapBuilder joined(instructions.size());
  for (std::size_t next = 0; next < instructions.size();) {
    const std::size_t first = next++;
    const std::optional<std::size_t> function =
        index_holding(functions_, instructions[first].address, &PackedLines::range);
    if (!function) continue;
    const PackedLines& packed = functions_[*function];
    while (next < instructions.size() && packed.range.contains(instructions[next].address)) ++next;
    const Result<UnpackedLines> lines = unpack_lines(packed);
    if (!lines) continue;
    for (std::size_t file = 0; file < lines->versions.size(); ++file) {
      keep_better(versions_[lines->source.files[file]], lines->versions[file]);
    }
    const std::vector<std::uint32_t> positions = add_part(lines->source, joined);
    for (std::size_t i = first; i < next; ++i) {
      const auto after = std::ranges::upper_bound(lines->runs, instructions[i].address, {}, &LineRun::start);
      if (after != lines->runs.begin() && (after - 1)->position) joined.place(i, positions[*(after - 1)->position]);
    }
  }
  return std::move(joined).finish();
}

SourceVersion StoredLines::version_of(const std::string& path) const {
  const auto found = versions_.find(path);
  return found != versions_.end() ? found->second : SourceVersion{};
}

SourceVersion StoredLines::search_version_of(const std::string& path) const {
  SourceVersion known;
  for (const PackedLines& packed : functions_) {
    const Result<UnpackedLines> lines = unpack_lines(packed);
    for (std::size_t file = 0; lines && file < lines->versions.size(); ++file) {
      if (lines->source.files[file] == path) keep_better(known, lines->versions[file]);
    }
  }
  return known;
}

}  // namespace cfgprof
