#include "ingest/lines/debug_sections.h"

#include <elf.h>

#include <algorithm>

#include "base/bytes/byte_reader.h"
#include "binary/debug/pseudo_probes.h"

namespace cfgprof {

std::vector<FileRange> debug_sections_to_keep(const ElfImage& debug_file, const ElfImage& binary) {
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
  const bool needs_symbols = binary.section_named(".symtab") == nullptr || has_pseudo_probes(debug_file);
  if (needs_symbols) names.emplace_back(".symtab");
  if (needs_symbols || debug_file.section_named(".shstrtab") == nullptr) names.emplace_back(".strtab");
  for (const std::string_view name : names) {
    const Section* section = debug_file.section_named(name);
    if (section != nullptr && !section->bytes.empty())
      keep(section->bytes.data() - debug_file.bytes().data(), section->bytes.size());
  }

  // In a damaged file, they may overlap.
  std::ranges::sort(ranges, {}, &FileRange::start);
  for (FileOffset covered{}; FileRange & range : ranges) {
    range = {std::max(range.start, covered), std::max(range.end, covered)};
    covered = range.end;
  }
  return ranges;
}

}  // namespace cfgprof
