#include "ingest/lines/line_archive.h"

#include <fcntl.h>

#include <algorithm>
#include <new>

#include "base/bytes/compression.h"
#include "binary/debug/debug_search.h"
#include "binary/debug/pseudo_probes.h"
#include "binary/debug/source_text.h"
#include "ingest/jit/row_locations.h"
#include "ingest/lines/debug_sections.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/stored_code.h"
#include "storage/sqlite/stored_debug.h"

namespace cfgprof {
namespace {

// Opening a debug package takes a tenth of a second for libc, which nearly every run touches and few users rebuild.
constexpr std::uint64_t kMinSamplesForDebugPackage = 1000;
constexpr std::size_t kFunctionsPerTransaction = 256;

/// Every address in the range at which an instruction may begin.
std::vector<Instruction> instruction_starts_in(ElfRange range, const Program& program) {
  std::vector<Instruction> instructions;
  bool is_in_step = true;
  for (ElfAddress address = range.start; address < range.end;) {
    instructions.push_back({.address = address});
    const std::optional<DecodedInstruction> decoded = is_in_step ? program.decode_at(address) : std::nullopt;
    is_in_step = decoded && decoded->is_valid();
    address = is_in_step ? decoded->end() : address + 1;
  }
  return instructions;
}

SourceVersion present_version_of(const std::string& path, const DebugFile& debug) {
  const std::optional<std::string> text = read_source_text(path, required_source_owner(debug.owner()));
  if (!text) return {};
  return {digest_of_source(*text), is_newer_than_build(path, debug.path())};
}

}  // namespace

Result<LineArchive> LineArchive::open(const std::string& database, TimeRange window) {
  ASSIGN_OR_RETURN(Connection connection, open_for_writing(database));
  ASSIGN_OR_RETURN(std::unique_ptr<EvidenceReader> reader, open_sqlite_reader(database));
  // A selection leaves out the windows that only touch it, and a window may have no length.
  return LineArchive(std::move(connection), std::move(reader),
                     {.since = window.start - Nanoseconds(1), .until = window.end + Nanoseconds(1)});
}

Result<> LineArchive::add(const Module& module, const FileDescriptor& file) {
  try {
    return store_build(module, file);
  } catch (const std::bad_alloc&) {
    return fail("its debug information needs too much memory");
  }
}

Result<> LineArchive::store_build(const Module& module, const FileDescriptor& file) {
  // The cheap questions come first, since most of a run's libraries have no debug information.
  Result<ElfImage> image = ElfImage::open(FileDescriptor(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0)), module.path);
  if (!image) return {};
  ASSIGN_OR_RETURN(const bool is_complete, holds_all_sampled_lines(module, *image));
  if (is_complete) return {};
  // The open file may have been deleted or replaced, or be a container's.
  const std::vector<std::string> paths{real_path(path_of_descriptor(file)), path_of_descriptor(file)};
  const DebugSearch search{.may_download = false};
  if (!debug_clues_of(*image).has_dwarf && !find_symbol_files(*image, paths, search).empty()) {
    ASSIGN_OR_RETURN(const bool is_worth_it, is_worth_reading_debug_package(module));
    if (!is_worth_it) return {};
  }
  Result<DebugFile> debug_file = find_debug_file(*image, paths, search);
  const bool has_usable_probes = has_pseudo_probes(*image) && image->section_named(".symtab") != nullptr;
  if (!debug_file && !has_usable_probes) return {};
  ASSIGN_OR_RETURN(const std::optional<std::int64_t> id, id_of(module, *image));
  const Result<Program> program = Program::open(std::move(*image));
  if (!id || !program) return {};

  RETURN_IF_ERROR(store_sections(*id, debug_file ? debug_file->path() : paths.back(), program->image()));
  ASSIGN_OR_RETURN(const std::vector<ElfRange> functions, code_without_lines(module, *id, *program));
  if (!debug_file || functions.empty()) return {};
  DwarfLines debug(std::move(*debug_file));
  return store_functions(*id, functions, *program, debug);
}

Result<std::optional<std::int64_t>> LineArchive::id_of(const Module& module, const ElfImage& image) {
  // The file may have been rewritten in place since it was sampled, perhaps with only its lines changed.
  if (image.build_id() != module.build_id) return std::nullopt;
  return module_with_code(database_, module.identity, image.code_hash());
}

Result<bool> LineArchive::holds_all_sampled_lines(const Module& module, const ElfImage& image) {
  ASSIGN_OR_RETURN(const std::optional<std::int64_t> id, module_with_debug_extract(database_, module.identity));
  if (!id) return false;
  ASSIGN_OR_RETURN(const std::vector<FileOffset> offsets, sampled_offsets(module));
  for (const FileOffset offset : offsets) {
    const std::optional<ElfAddress> address = to_elf_address(image.segments(), offset);
    if (!address) continue;
    ASSIGN_OR_RETURN(const bool is_stored, holds_lines(database_, *id, {*address, *address + 1}));
    if (!is_stored) return false;
  }
  return true;
}

Result<bool> LineArchive::is_worth_reading_debug_package(const Module& module) {
  ASSIGN_OR_RETURN(const Evidence evidence,
                   reader_->evidence(selection_, module.identity, EvidenceDetail::SamplesOnly));
  std::uint64_t samples = 0;
  for (const EvidenceGroup& group : evidence.groups) {
    for (const TickRow& tick : group.ticks) samples = saturating_add(samples, tick.tally.count);
  }
  return samples >= kMinSamplesForDebugPackage;
}

Result<std::vector<FileOffset>> LineArchive::sampled_offsets(const Module& module) {
  if (!stacks_) {
    ASSIGN_OR_RETURN(stacks_, reader_->stacks(selection_));
  }
  std::vector<FileOffset> offsets;
  const auto add_from = [&](const Evidence& evidence) {
    const auto own = std::ranges::find(evidence.modules, module.identity, &Module::identity);
    for (const EvidenceGroup& group : evidence.groups) {
      for_each_location(group, [&](CodeLocation at, JitUse /*use*/) {
        if (at.module == module_index(own - evidence.modules.begin())) offsets.push_back(at.offset);
      });
    }
  };
  add_from(*stacks_);
  RETURN_IF_ERROR(reader_->evidence(selection_, module.identity, EvidenceDetail::Everything).map(add_from));
  std::ranges::sort(offsets);
  offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
  return offsets;
}

Result<std::vector<ElfRange>> LineArchive::code_without_lines(const Module& module, std::int64_t id,
                                                              const Program& program) {
  ASSIGN_OR_RETURN(const std::vector<FileOffset> offsets, sampled_offsets(module));
  std::map<ElfAddress, ElfAddress> ends;
  for (const FileOffset offset : offsets) {
    const std::optional<ElfAddress> address = to_elf_address(program.image().segments(), offset);
    if (!address) continue;
    if (const std::optional<FunctionId> function = program.function_at(*address)) {
      // A symbol may claim more than the file holds.
      for (const ElfRange part : program.parts_of(*function))
        ends[part.start] = part.start + program.image().size_from(part.start, part.size());
    } else {
      ends[*address] = *address + 1;
    }
  }
  std::vector<ElfRange> ranges;
  for (const auto& [start, end] : ends) {
    ASSIGN_OR_RETURN(const bool is_stored, holds_lines(database_, id, {start, end}));
    if (!is_stored) ranges.push_back({start, end});
  }
  return ranges;
}

Result<> LineArchive::store_sections(std::int64_t id, const std::string& debug_file, const ElfImage& binary) {
  ASSIGN_OR_RETURN(const bool was_stored, holds_debug_sections(database_, id));
  if (was_stored) return {};
  ASSIGN_OR_RETURN(const ElfImage image, ElfImage::open(debug_file, ElfUse::SectionsOnly));
  // Other writers wait for the transaction, so the compression comes before it.
  std::vector<CodeChunk> chunks;
  for (const FileRange range : debug_sections_to_keep(image, debug_clues_of(binary))) {
    RETURN_IF_ERROR(check_room_for_code(database_, range.size()));
    for (FileOffset start = range.start; start < range.end; start = start + CodeChunk::kMaxBytes) {
      chunks.push_back(
          {start, compress(image.bytes().subspan(raw(start), std::min(range.end - start, CodeChunk::kMaxBytes)))});
    }
  }
  return database_.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(const bool is_stored, holds_debug_sections(database_, id));
    if (is_stored) return {};
    RETURN_IF_ERROR(discard_debug_chunks(database_, id));
    for (const CodeChunk& chunk : chunks) RETURN_IF_ERROR(store_debug_chunk(database_, id, image.file_size(), chunk));
    return {};
  });
}

Result<> LineArchive::store_functions(std::int64_t id, std::span<const ElfRange> functions, const Program& program,
                                      DwarfLines& debug) {
  std::map<std::string, SourceVersion> known_versions;
  const auto pack = [&](ElfRange range) -> std::optional<PackedLines> {
    const std::vector<Instruction> instructions = instruction_starts_in(range, program);
    const auto [source, missing_part] = debug.map(instructions);
    // A row is never replaced, so one without its inlined calls would stand for the whole truth.
    if (!missing_part.empty()) return std::nullopt;
    std::vector<SourceVersion> versions;
    for (const std::string& path : source.files) {
      const auto [known, is_new] = known_versions.try_emplace(path);
      if (is_new) known->second = present_version_of(path, debug.file());
      versions.push_back(known->second);
    }
    return pack_lines(range, instructions, source, versions);
  };
  // Packing is the slow part, so it is kept out of the transactions, for which other writers wait.
  while (!functions.empty()) {
    std::vector<PackedLines> packed;
    std::uint64_t bytes = 0;
    for (; !functions.empty() && packed.size() < kFunctionsPerTransaction; functions = functions.subspan(1)) {
      if (std::optional<PackedLines> lines = pack(functions.front()))
        bytes += packed.emplace_back(std::move(*lines)).compressed.size();
    }
    RETURN_IF_ERROR(check_room_for_code(database_, 2 * bytes));
    RETURN_IF_ERROR(database_.transaction([&]() -> Result<> {
      for (const PackedLines& lines : packed) RETURN_IF_ERROR(store_lines(database_, id, lines));
      return {};
    }));
  }
  return {};
}

}  // namespace cfgprof
