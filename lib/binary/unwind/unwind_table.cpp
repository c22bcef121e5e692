#include "binary/unwind/unwind_table.h"

#include <dwarf.h>
#include <elf.h>

#include <map>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

constexpr std::uint8_t kFormatBits = 0x0f;
constexpr std::uint8_t kBaseBits = 0x70;
constexpr std::uint8_t kShortOpcodeBits = 0xc0;

/// A ByteReader that knows the address of its bytes, so that it can decode PC-relative pointers.
class PointerReader : public ByteReader {
 public:
  PointerReader(ByteView bytes, ElfAddress start) : ByteReader(bytes), start_(start) {}

  [[nodiscard]] ElfAddress here() const { return start_ + position(); }
  std::uint8_t byte(std::string_view field) { return read<std::uint8_t>(field); }

  PointerReader part(std::uint64_t size, std::string_view field) {
    const ElfAddress start = here();
    return {take(size, field), start};
  }

  /// A value in a DW_EH_PE_* encoding. Zero means "none" whatever the base.
  std::uint64_t encoded(std::uint8_t encoding, std::string_view field) {
    const ElfAddress at = here();
    const std::uint64_t value = number(encoding & kFormatBits, field);
    return value != 0 && (encoding & kBaseBits) == DW_EH_PE_pcrel ? raw(at) + value : value;
  }

 private:
  std::uint64_t number(int format, std::string_view field) {
    switch (format) {
      case DW_EH_PE_uleb128:
        return varint(field);
      case DW_EH_PE_sleb128:
        return signed_leb128(field);
      case DW_EH_PE_udata2:
        return read<std::uint16_t>(field);
      case DW_EH_PE_sdata2:
        return read<std::int16_t>(field);
      case DW_EH_PE_udata4:
        return read<std::uint32_t>(field);
      case DW_EH_PE_sdata4:
        return read<std::int32_t>(field);
      case DW_EH_PE_absptr:
      case DW_EH_PE_udata8:
      case DW_EH_PE_sdata8:
        return read<std::uint64_t>(field);
      default:
        reject("unknown pointer encoding");
        return 0;
    }
  }

  ElfAddress start_;
};

/// A common information entry (CIE): what the FDEs that refer to it share.
struct Cie {
  bool has_augmentation = false;
  bool is_signal_frame = false;
  std::uint8_t address_encoding = DW_EH_PE_absptr;
  std::uint8_t table_encoding = DW_EH_PE_omit;
};

std::optional<Cie> read_cie(PointerReader& record) {
  const std::uint8_t version = record.byte("version");
  const std::string_view augmentation = record.c_string("augmentation");
  record.varint("code alignment");
  record.signed_leb128("data alignment");
  if (version == 1) {
    record.byte("return register");
  } else {
    record.varint("return register");
  }
  Cie cie{.has_augmentation = augmentation.starts_with('z')};
  if (cie.has_augmentation) record.varint("augmentation size");
  for (const char letter : augmentation) {
    if (letter == 'R') cie.address_encoding = record.byte("address encoding");
    if (letter == 'L') cie.table_encoding = record.byte("LSDA encoding");
    if (letter == 'P') record.encoded(record.byte("personality encoding"), "personality");
    if (letter == 'S') cie.is_signal_frame = true;
  }
  return record.ok() ? std::optional(cie) : std::nullopt;
}

/// Whether the unwind rules describe a stack frame at the first instruction.
bool begins_with_frame(PointerReader& rules) {
  if (rules.remaining() == 0) return false;
  const std::uint8_t opcode = rules.byte("rule");
  return (opcode & kShortOpcodeBits) == DW_CFA_offset || opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset ||
         opcode == DW_CFA_def_cfa_register || opcode == DW_CFA_def_cfa_expression || opcode == DW_CFA_expression;
}

std::optional<UnwindEntry> read_entry(PointerReader& record, const Cie& cie, const Isa& isa) {
  const ElfAddress start{record.encoded(cie.address_encoding, "start")};
  UnwindEntry entry{.range = {start, start + record.encoded(cie.address_encoding & kFormatBits, "size")}};
  if (cie.has_augmentation) {
    PointerReader data = record.part(record.varint("augmentation size"), "augmentation");
    const std::uint64_t table = cie.table_encoding == DW_EH_PE_omit ? 0 : data.encoded(cie.table_encoding, "LSDA");
    if (table != 0) entry.exception_table = ElfAddress{table};
  }
  entry.starts_inside_frame = !cie.is_signal_frame && begins_with_frame(record);
  if (cie.is_signal_frame) entry.range.start = isa.signal_trampoline_start(start);
  if (!record.ok() || raw(start) == 0 || entry.range.end <= entry.range.start) return std::nullopt;
  return entry;
}

PointerReader find_table(const ElfImage& image) {
  if (const Section* section = image.section_named(".eh_frame")) {
    return {image.bytes_from(section->range.start, section->range.size()), section->range.start};
  }
  const std::optional<ElfRange> index = image.program_header(PT_GNU_EH_FRAME);
  if (!index) return {{}, {}};
  PointerReader header(image.bytes_from(index->start), index->start);
  header.skip(1, "version");
  const std::uint8_t encoding = header.byte("table encoding");
  header.skip(2, "index encodings");
  const ElfAddress start{header.encoded(encoding, "table")};
  return {header.ok() ? image.bytes_from(start) : ByteView{}, start};
}

}  // namespace

std::vector<UnwindEntry> read_unwind_table(const ElfImage& image, const Isa& isa) {
  std::vector<UnwindEntry> entries;
  for_each_unwind_entry(image, isa, [&](const UnwindEntry& entry) { entries.push_back(entry); });
  return entries;
}

void for_each_unwind_entry(const ElfImage& image, const Isa& isa,
                           const std::function<void(const UnwindEntry&)>& visit) {
  std::map<std::uint64_t, Cie> cies;
  for (PointerReader table = find_table(image); table.ok() && table.remaining() >= 4;) {
    const ElfAddress start = table.here();
    std::uint64_t size = table.read<std::uint32_t>("length");
    if (size == 0 && image.sections().empty()) break;  // nothing else says where the table ends
    if (size == UINT32_MAX) size = table.read<std::uint64_t>("long length");
    if (size == 0) continue;
    PointerReader record = table.part(size, "record");
    const ElfAddress body = record.here();
    const auto distance_to_cie = record.read<std::uint32_t>("CIE pointer");
    if (distance_to_cie == 0) {
      if (const std::optional<Cie> cie = read_cie(record)) cies.emplace(raw(start), *cie);
    } else if (const auto cie = cies.find(raw(body) - distance_to_cie); cie != cies.end()) {
      if (const std::optional<UnwindEntry> entry = read_entry(record, cie->second, isa)) visit(*entry);
    }
  }
}

std::vector<CallSite> read_call_sites(const ElfImage& image, const UnwindEntry& entry) {
  if (!entry.exception_table) return {};
  constexpr std::uint64_t kMaxHeaderBytes = 64;
  PointerReader header(image.bytes_from(*entry.exception_table, kMaxHeaderBytes), *entry.exception_table);
  const std::uint8_t base_encoding = header.byte("landing pad base encoding");
  const ElfAddress base = base_encoding == DW_EH_PE_omit
                              ? entry.range.start
                              : ElfAddress{header.encoded(base_encoding, "landing pad base")};
  if (header.byte("type table encoding") != DW_EH_PE_omit) header.varint("type table offset");
  const std::uint8_t encoding = header.byte("call site encoding");
  const std::uint64_t size = header.varint("call site table size");
  if (!header.ok() || image.size_from(header.here(), size) < size) return {};
  PointerReader table(image.bytes_from(header.here(), size), header.here());

  std::vector<CallSite> sites;
  for (ElfAddress previous_end = entry.range.start; table.remaining() != 0;) {
    const ElfAddress start = entry.range.start + table.encoded(encoding, "call site start");
    const ElfAddress end = start + table.encoded(encoding, "call site size");
    const std::uint64_t pad = table.encoded(encoding, "landing pad");
    table.varint("action");
    // Sites come in order. Clang lets the table of a split function run on into that of its next part.
    if (!table.ok() || start < previous_end || end <= start || end > entry.range.end) break;
    if (pad != 0) sites.push_back({{start, end}, base + pad});
    previous_end = end;
  }
  return sites;
}

}  // namespace cfgprof
