#include "ingest/lines/debug_sections.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/bytes/byte_reader.h"
#include "binary/debug/dwarf/sections.h"
#include "binary/debug/pseudo_probes.h"
#include "model/profile/frequency.h"

namespace cfgprof {

DebugClues debug_clues_of(const ElfImage& binary) {
  const auto has = [&](std::string_view section) { return binary.section_named(section) != nullptr; };
  DebugClues clues{.is_go = has(".gopclntab") || has(".go.buildinfo"),
                   .has_dwarf = has(".debug_info") || has(".zdebug_info"),
                   .has_symbols = has(".symtab")};
  if (const Section* section = binary.section_named(".gnu_debuglink");
      section != nullptr && section->bytes.size() > 4) {
    // The name, padding, and the CRC-32.
    clues.link_name = ByteReader(section->bytes).c_string("name");
    clues.link_checksum = ByteReader(section->bytes.last(4)).read<std::uint32_t>("checksum");
  }
  return clues;
}

std::uint64_t total_size(std::span<const FileRange> ranges) {
  std::uint64_t total = 0;
  for (const FileRange& range : ranges) total = saturating_add(total, range.size());
  return total;
}

std::vector<FileRange> debug_sections_to_keep(const ElfImage& debug_file, const DebugClues& binary,
                                              std::uint64_t max_bytes_with_dwarf) {
  const auto header = ByteReader(debug_file.bytes()).read<Elf64_Ehdr>("ELF header");
  std::vector<FileRange> ranges;
  const auto keep = [&](std::uint64_t start, std::uint64_t size) {
    if (size == 0 || start > debug_file.file_size() || size > debug_file.file_size() - start) return;
    ranges.push_back({FileOffset{start}, FileOffset{start + size}});
  };
  keep(0, sizeof header);
  keep(header.e_shoff, debug_file.sections().size() * sizeof(Elf64_Shdr));

  std::vector<std::string_view> names{".shstrtab", ".comment", ".pseudo_probe", ".pseudo_probe_desc"};
  // Probes are placed by the symbols of their own file. Some linkers put the sections' names among the symbols'.
  const bool needs_symbols = !binary.has_symbols || has_pseudo_probes(debug_file);
  if (needs_symbols) names.emplace_back(".symtab");
  if (needs_symbols || debug_file.section_named(".shstrtab") == nullptr) names.emplace_back(".strtab");
  const auto keep_section = [&](std::string_view name) {
    const Section* section = debug_file.section_named(name);
    if (section != nullptr && !section->bytes.empty())
      keep(section->bytes.data() - debug_file.bytes().data(), section->bytes.size());
  };
  for (const std::string_view name : names) keep_section(name);

  const std::size_t without_dwarf = ranges.size();
  keep_section(".gnu_debugaltlink");
  for (const auto& [kind, member] : kDwarfSectionNames) {
    for (const char* prefix : {".debug_", ".zdebug_"}) keep_section(fmt::format("{}{}", prefix, kind));
  }
  if (total_size(ranges) > max_bytes_with_dwarf) ranges.resize(without_dwarf);

  // In a damaged file, they may overlap.
  std::ranges::sort(ranges, {}, &FileRange::start);
  for (FileOffset covered{}; FileRange & range : ranges) {
    range = {std::max(range.start, covered), std::max(range.end, covered)};
    covered = range.end;
  }
  std::erase_if(ranges, [](const FileRange& range) { return range.size() == 0; });
  return ranges;
}

}  // namespace cfgprof
