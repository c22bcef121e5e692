#include "binary/elf/go_table.h"

#include <algorithm>
#include <numeric>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kMagicGo118 = 0xffff'fff0;
constexpr std::uint32_t kMagicGo120 = 0xffff'fff1;

// Offsets in the runtime's `moduledata`, which begins with a pointer to the table.
constexpr std::uint64_t kModuleNamesField = 8;
constexpr std::uint64_t kModuleTextField = 176;

struct Header {
  std::uint32_t magic;
  std::uint16_t zero;
  std::uint8_t min_instruction_bytes;
  std::uint8_t pointer_bytes;
  std::uint64_t function_count;
  std::uint64_t file_count;
  std::uint64_t text_start;  // 0 from Go 1.26
  std::uint64_t names_offset;
  std::uint64_t units_offset;
  std::uint64_t files_offset;
  std::uint64_t values_offset;
  std::uint64_t functions_offset;
};

struct IndexEntry {
  std::uint32_t code_offset;
  std::uint32_t record_offset;
};

bool starts_with_header(ByteView bytes, const Isa& isa) {
  if (bytes.size() < sizeof(Header)) return false;
  const auto header = ByteReader(bytes).read<Header>("header");
  return (header.magic == kMagicGo118 || header.magic == kMagicGo120) && header.zero == 0 &&
         header.min_instruction_bytes == isa.traits().min_instruction_bytes &&
         header.pointer_bytes == sizeof(ElfAddress);
}

std::optional<ElfAddress> find_go_table(const ElfImage& image, const Isa& isa) {
  for (const std::string_view name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const Section* section = image.section_named(name)) return section->range.start;
  }
  // A C linker merges the table of a position-independent program into other data.
  const Section* data = image.section_named(".data.rel.ro");
  if (data == nullptr || image.section_named(".go.buildinfo") == nullptr) return std::nullopt;
  const ByteView bytes = image.bytes_from(data->range.start);
  for (std::size_t offset = 0; offset < std::min(bytes.size(), data->range.size()); offset += 8) {
    if (starts_with_header(bytes.subspan(offset), isa)) return data->range.start + offset;
  }
  return std::nullopt;
}

std::string_view function_name(ByteView records, std::uint32_t record_offset, ByteView names) {
  ByteReader record(records);
  record.skip(std::uint64_t{record_offset} + 4, "function record");
  const auto name_offset = record.read<std::uint32_t>("name");
  return record.ok() ? string_at(names, name_offset) : std::string_view{};
}

/// Reads a list of pairs: the change of a value, and the instructions for which it then holds.
std::optional<std::int64_t> value_in_function(ByteReader list, std::uint64_t distance, std::uint64_t unit) {
  std::uint64_t value = UINT64_MAX;
  for (std::uint64_t end = 0; end <= distance;) {
    const std::int64_t change = list.signed_varint("change");
    if (!list.ok() || (change == 0 && end != 0)) return std::nullopt;
    value += static_cast<std::uint64_t>(change);
    end += list.varint("length") * unit;
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace

std::optional<GoTable> GoTable::find(const ElfImage& image, const Isa& isa) {
  // Few programs are Go's, and reading the relocations of the others would be a waste.
  return find_go_table(image, isa) ? find(image, isa, Relocations(image, isa)) : std::nullopt;
}

std::optional<GoTable> GoTable::find(const ElfImage& image, const Isa& isa, const Relocations& relocations) {
  const std::optional<ElfAddress> start = find_go_table(image, isa);
  if (!start) return std::nullopt;
  GoTable table(*start, image.bytes_from(*start));
  if (!starts_with_header(table.bytes_, isa)) return std::nullopt;
  const auto header = ByteReader(table.bytes_).read<Header>("header");
  if (std::max({header.names_offset, header.values_offset, header.functions_offset}) > table.bytes_.size())
    return std::nullopt;

  const auto pointer_at = [&](ElfAddress slot) { return relocations.read_pointer(image, slot).value_or(ElfAddress{}); };
  table.text_ = pointer_at(*start + offsetof(Header, text_start));
  if (raw(table.text_) != 0) return table;
  // The start of `.text` will not do instead: a C linker puts other code before Go's.
  if (const auto data = table.module_data(image, relocations)) table.text_ = pointer_at(*data + kModuleTextField);
  return raw(table.text_) != 0 ? std::optional(table) : std::nullopt;
}

GoTable::Version GoTable::version() const {
  return ByteReader(bytes_).read<Header>("header").magic == kMagicGo118 ? Version::Go118 : Version::Go120;
}

std::optional<ElfAddress> GoTable::module_data(const ElfImage& image, const Relocations& relocations) const {
  const ElfAddress names = address_ + ByteReader(bytes_).read<Header>("header").names_offset;
  // It has a section of its own from Go 1.26, unless a linker script merges that with other data.
  for (const std::string_view name : {".go.module", ".noptrdata", ".data"}) {
    const Section* section = image.section_named(name);
    if (section == nullptr) continue;
    const std::size_t size = image.bytes_from(section->range.start, section->range.size()).size();
    for (std::size_t offset = 0; offset < size; offset += sizeof(ElfAddress)) {
      const ElfAddress slot = section->range.start + offset;
      if (relocations.read_pointer(image, slot) == address_ &&
          relocations.read_pointer(image, slot + kModuleNamesField) == names) {
        return slot;
      }
    }
  }
  return std::nullopt;
}

std::optional<GoFrame> GoTable::frame_at(ElfAddress instruction) const {
  constexpr std::uint64_t kStackSizesField = 16;  // in a function's record
  const auto header = ByteReader(bytes_).read<Header>("header");
  const ByteView records = bytes_.subspan(header.functions_offset);
  if (header.function_count >= records.size() / sizeof(IndexEntry)) return std::nullopt;
  const auto entry_at = [&](std::size_t i) {
    return ByteReader(records.subspan(i * sizeof(IndexEntry))).read<IndexEntry>("function");
  };
  // The index has one more entry, for the end of the last function.
  std::size_t first = 0;
  std::size_t last = header.function_count;
  const std::uint64_t offset = instruction - text_;
  if (offset < entry_at(first).code_offset || offset >= entry_at(last).code_offset) return std::nullopt;
  while (last - first > 1) {
    const std::size_t middle = std::midpoint(first, last);
    (entry_at(middle).code_offset <= offset ? first : last) = middle;
  }
  const IndexEntry entry = entry_at(first);

  ByteReader record(records);
  record.skip(entry.record_offset + kStackSizesField, "function record");
  ByteReader sizes(bytes_.subspan(header.values_offset));
  sizes.skip(record.read<std::uint32_t>("stack sizes"), "values");
  const auto size = value_in_function(sizes, offset - entry.code_offset, header.min_instruction_bytes);
  if (!record.ok() || !size || *size < 0) return std::nullopt;
  const std::string_view name = function_name(records, entry.record_offset, bytes_.subspan(header.names_offset));
  return GoFrame{static_cast<std::uint64_t>(*size),
                 name == "runtime.goexit" || name == "runtime.mstart" || name == "runtime.rt0_go"};
}

std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Isa& isa, const Relocations& relocations) {
  const std::optional<GoTable> found = GoTable::find(image, isa, relocations);
  if (!found) return {};
  const ByteView table = found->bytes();
  const auto header = ByteReader(table).read<Header>("header");

  const ByteView records = table.subspan(header.functions_offset);
  ByteReader index(records);
  std::vector<CodeSymbol> functions;
  auto entry = index.read<IndexEntry>("function");
  for (std::uint64_t i = 0; i < header.function_count; ++i) {
    const auto next = index.read<IndexEntry>("function");
    if (!index.ok() || next.code_offset < entry.code_offset) break;
    functions.push_back({.name = function_name(records, entry.record_offset, table.subspan(header.names_offset)),
                         .address = found->text_start() + entry.code_offset,
                         .size = next.code_offset - entry.code_offset});
    entry = next;
  }
  return functions;
}

}  // namespace cfgprof
