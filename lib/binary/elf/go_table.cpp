#include "binary/elf/go_table.h"

#include <algorithm>
#include <numeric>

#include "base/bytes/byte_slices.h"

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
  const ByteView bytes = image.bytes_from(data->range.start, data->range.size());
  for (std::size_t offset = 0; offset < bytes.size(); offset += 8) {
    if (starts_with_header(bytes.subspan(offset), isa)) return data->range.start + offset;
  }
  return std::nullopt;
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
  const ByteView bytes = image.bytes_from(*start);
  if (!starts_with_header(bytes, isa)) return std::nullopt;
  const auto header = ByteReader(bytes).read<Header>("header");
  GoTable table;
  table.address_ = *start;
  table.names_address_ = *start + header.names_offset;
  table.version_ = header.magic == kMagicGo118 ? Version::Go118 : Version::Go120;
  table.instruction_bytes_ = header.min_instruction_bytes;
  table.function_count_ = header.function_count;
  table.parts_ = {.names = bytes_after(bytes, header.names_offset),
                  .unit_files = bytes_after(bytes, header.units_offset),
                  .file_names = bytes_after(bytes, header.files_offset),
                  .values = bytes_after(bytes, header.values_offset),
                  .functions = bytes_after(bytes, header.functions_offset)};
  // The index has one more entry, for the end of the last function.
  if (header.function_count >= table.parts_.functions.size() / sizeof(IndexEntry)) return std::nullopt;

  const auto pointer_at = [&](ElfAddress slot) { return relocations.read_pointer(image, slot).value_or(ElfAddress{}); };
  table.text_ = pointer_at(*start + offsetof(Header, text_start));
  if (raw(table.text_) != 0) return table;
  // The start of `.text` will not do instead: a C linker puts other code before Go's.
  if (const auto data = table.module_data(image, relocations)) table.text_ = pointer_at(*data + kModuleTextField);
  return raw(table.text_) != 0 ? std::optional(table) : std::nullopt;
}

std::optional<std::size_t> GoTable::function_at(ElfAddress address) const {
  const std::uint64_t offset = address - text_;
  const auto start_of = [&](std::size_t i) { return element_of<IndexEntry>(parts_.functions, i).code_offset; };
  std::size_t first = 0;
  std::size_t last = function_count_;
  if (offset < start_of(first) || offset >= start_of(last)) return std::nullopt;
  while (last - first > 1) {
    const std::size_t middle = std::midpoint(first, last);
    (start_of(middle) <= offset ? first : last) = middle;
  }
  return first;
}

ElfRange GoTable::range_of(std::size_t function) const {
  return {text_ + element_of<IndexEntry>(parts_.functions, function).code_offset,
          text_ + element_of<IndexEntry>(parts_.functions, function + 1).code_offset};
}

ByteView GoTable::record_of(std::size_t function) const {
  return bytes_after(parts_.functions, element_of<IndexEntry>(parts_.functions, function).record_offset);
}

std::string_view GoTable::name_of(std::size_t function) const {
  ByteReader record(record_of(function));
  record.skip(4, "entry");
  const auto offset = record.read<std::uint32_t>("name");
  return record.ok() ? string_at(parts_.names, offset) : std::string_view{};
}

std::optional<ElfAddress> GoTable::module_data(const ElfImage& image, const Relocations& relocations) const {
  // It has a section of its own from Go 1.26, unless a linker script merges that with other data.
  for (const std::string_view name : {".go.module", ".noptrdata", ".data"}) {
    const Section* section = image.section_named(name);
    if (section == nullptr) continue;
    const std::size_t size = image.size_from(section->range.start, section->range.size());
    for (std::size_t offset = 0; offset < size; offset += sizeof(ElfAddress)) {
      const ElfAddress slot = section->range.start + offset;
      if (relocations.read_pointer(image, slot) == address_ &&
          relocations.read_pointer(image, slot + kModuleNamesField) == names_address_) {
        return slot;
      }
    }
  }
  return std::nullopt;
}

std::optional<GoFrame> GoTable::frame_at(ElfAddress instruction) const {
  constexpr std::uint64_t kStackSizesField = 16;  // in a function's record
  constexpr std::uint8_t kWritesStackPointer = 2;
  const std::optional<std::size_t> function = function_at(instruction);
  if (!function) return std::nullopt;
  ByteReader record(record_of(*function));
  record.skip(kStackSizesField, "function record");
  const ByteReader sizes(bytes_after(parts_.values, record.read<std::uint32_t>("stack sizes")));
  const auto size = value_in_function(sizes, instruction - range_of(*function).start, instruction_bytes_);
  record.skip(version_ == Version::Go118 ? 17 : 21, "fields before the flags");
  const auto flags = record.read<std::uint8_t>("flags");
  if (!record.ok() || !size || *size < 0) return std::nullopt;
  const std::string_view name = name_of(*function);
  return GoFrame{.bytes = static_cast<std::uint64_t>(*size),
                 .is_outermost = name == "runtime.goexit" || name == "runtime.mstart" || name == "runtime.rt0_go",
                 .may_switch_stacks = (flags & kWritesStackPointer) != 0};
}

std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Isa& isa, const Relocations& relocations) {
  const std::optional<GoTable> table = GoTable::find(image, isa, relocations);
  std::vector<CodeSymbol> functions;
  for (std::size_t i = 0; table && i < table->function_count(); ++i) {
    const ElfRange range = table->range_of(i);
    if (range.end < range.start) break;
    functions.push_back({.name = table->name_of(i), .address = range.start, .size = range.size()});
  }
  return functions;
}

}  // namespace cfgprof
