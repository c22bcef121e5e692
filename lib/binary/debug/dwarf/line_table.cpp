#include "binary/debug/dwarf/line_table.h"

#include <dwarf.h>

#include "base/bytes/byte_slices.h"
#include "binary/elf/symbols.h"

namespace cfgprof {

LineTable::LineTable(const DwarfSections& sections, std::uint64_t offset, std::string folder)
    : folder_(std::move(folder)) {
  constexpr std::uint32_t kMarkOf64Bits = 0xffffffff;
  ByteReader section(bytes_after(sections.line, offset));
  const auto short_size = section.read<std::uint32_t>("size");
  is_64_bit_ = short_size == kMarkOf64Bits;
  ByteReader unit(section.take(is_64_bit_ ? section.read<std::uint64_t>("size") : short_size, "unit"));
  const auto version = unit.read<std::uint16_t>("version");
  if (version < 2 || version > 5) return;
  if (version == 5) unit.skip(2, "address sizes");

  ByteReader header(unit.take(read_offset(unit), "header"));
  instruction_bytes_ = header.read<std::uint8_t>("instruction size");
  header.skip(version >= 4 ? 2 : 1, "defaults");
  line_base_ = header.read<std::int8_t>("line base");
  line_range_ = header.read<std::uint8_t>("line range");
  operand_counts_ = header.take(header.read<std::uint8_t>("opcode base") - 1U, "operand counts");
  if (!header.ok() || line_range_ == 0) return;
  program_ = unit.take(unit.remaining(), "program");
  if (version < 5) {
    read_old_names(header);
  } else {
    folders_ = read_names(header, sections);
    files_ = read_names(header, sections);
  }
}

std::uint64_t LineTable::read_offset(ByteReader& reader) const {
  return is_64_bit_ ? reader.read<std::uint64_t>("offset") : reader.read<std::uint32_t>("offset");
}

/// Before DWARF 5 both lists count from 1, and folder 0 is the compiler's own.
void LineTable::read_old_names(ByteReader& header) {
  folders_.resize(1);
  files_.resize(1);
  for (std::string_view text; !(text = header.c_string("folder")).empty();) folders_.push_back({text});
  for (std::string_view text; !(text = header.c_string("file")).empty();) {
    files_.push_back({text, header.varint("folder")});
    header.varint("time");
    header.varint("size");
  }
}

std::vector<LineTable::Name> LineTable::read_names(ByteReader& header, const DwarfSections& sections) const {
  struct Field {
    std::uint64_t content;
    std::uint64_t form;
  };
  std::vector<Field> fields(header.read<std::uint8_t>("field count"));
  for (Field& field : fields) field = {header.varint("content"), header.varint("form")};

  const auto read_value = [&](std::uint64_t form) -> std::pair<std::string_view, std::uint64_t> {
    switch (form) {
      case DW_FORM_string:
        return {header.c_string("text"), 0};
      case DW_FORM_line_strp:
        return {string_at(sections.line_str, read_offset(header)), 0};
      case DW_FORM_strp:
        return {string_at(sections.str, read_offset(header)), 0};
      case DW_FORM_udata:
        return {{}, header.varint("number")};
      case DW_FORM_data1:
        return {{}, header.read<std::uint8_t>("number")};
      case DW_FORM_data2:
        return {{}, header.read<std::uint16_t>("number")};
      case DW_FORM_data4:
        return {{}, header.read<std::uint32_t>("number")};
      case DW_FORM_data8:
        return {{}, header.read<std::uint64_t>("number")};
      case DW_FORM_data16:
        header.skip(16, "checksum");
        return {};
      case DW_FORM_block:
        header.text("block");
        return {};
      default:
        header.reject("a field has an unknown form");
        return {};
    }
  };
  std::vector<Name> names;
  for (std::size_t left = header.count("names"); left > 0 && header.ok(); --left) {
    Name& name = names.emplace_back();
    for (const Field& field : fields) {
      const auto [text, number] = read_value(field.form);
      if (field.content == DW_LNCT_path) name.text = text;
      if (field.content == DW_LNCT_directory_index) name.folder = number;
    }
  }
  return names;
}

std::string LineTable::path_of(std::uint64_t file) const {
  if (file >= files_.size() || files_[file].text.empty()) return {};
  std::string path(files_[file].text);
  if (const std::uint64_t index = files_[file].folder; !path.starts_with('/') && index < folders_.size()) {
    const std::string_view folder = folders_[index].text.empty() ? folder_ : folders_[index].text;
    if (!folder.empty()) path = fmt::format("{}/{}", folder, path);
  }
  if (!path.starts_with('/') && !folder_.empty() && !path.starts_with(folder_ + '/')) path.insert(0, folder_ + '/');
  for (std::size_t dot = 0; (dot = path.find("/./", dot)) != std::string::npos;) path.erase(dot, 2);
  return path;
}

/// Runs the program that encodes a table's rows.
class LineTable::Machine {
 public:
  Machine(const LineTable& table, std::span<const ElfRange> code)
      : table_(table), code_(code), program_(table.program_) {}

  RangeIndex<LineSequence> run() && {
    while (program_.ok() && program_.remaining() > 0) {
      const auto opcode = program_.read<std::uint8_t>("opcode");
      if (opcode == 0) {
        run_extended(ByteReader(program_.take(program_.varint("size"), "operation")));
      } else if (opcode <= table_.operand_counts_.size()) {
        run_standard(opcode);
      } else {
        advance(special(opcode) / table_.line_range_);
        row_.line += static_cast<std::uint32_t>(table_.line_base_ + special(opcode) % table_.line_range_);
        add_row();
      }
    }
    sequences_.finish();
    return std::move(sequences_);
  }

 private:
  [[nodiscard]] int special(int opcode) const { return opcode - static_cast<int>(table_.operand_counts_.size()) - 1; }
  void advance(std::uint64_t instructions) { row_.address = row_.address + instructions * table_.instruction_bytes_; }

  void add_row() {
    if (!is_live_) is_live_ = index_holding(code_, row_.address).has_value();
    if (*is_live_) rows_.push_back(row_);
    row_.discriminator = 0;
  }

  void end_sequence() {
    if (!rows_.empty()) {
      if (!std::ranges::is_sorted(rows_, {}, &LineRow::address)) std::ranges::stable_sort(rows_, {}, &LineRow::address);
      sequences_.add({rows_.front().address, row_.address}, rows_);
    }
    rows_.clear();
    row_ = {};
    is_live_.reset();
  }

  void run_extended(ByteReader operation) {
    const auto opcode = operation.read<std::uint8_t>("opcode");
    if (opcode == DW_LNE_end_sequence) end_sequence();
    if (opcode == DW_LNE_set_address) row_.address = operation.read<ElfAddress>("address");
    if (opcode == DW_LNE_set_discriminator) row_.discriminator = static_cast<std::uint32_t>(operation.varint("number"));
  }

  void run_standard(std::uint8_t opcode) {
    switch (opcode) {
      case DW_LNS_copy:
        add_row();
        break;
      case DW_LNS_advance_pc:
        advance(program_.varint("instructions"));
        break;
      case DW_LNS_advance_line:
        row_.line += static_cast<std::uint32_t>(program_.signed_leb128("lines"));
        break;
      case DW_LNS_set_file:
        row_.file = static_cast<std::uint32_t>(program_.varint("file"));
        break;
      case DW_LNS_set_column:
        row_.column = static_cast<std::uint32_t>(program_.varint("column"));
        break;
      case DW_LNS_const_add_pc:
        advance(special(255) / table_.line_range_);
        break;
      case DW_LNS_fixed_advance_pc:
        row_.address = row_.address + program_.read<std::uint16_t>("bytes");
        break;
      default:
        for (int left = table_.operand_counts_[opcode - 1]; left > 0; --left) program_.varint("operand");
    }
  }

  const LineTable& table_;
  std::span<const ElfRange> code_;
  ByteReader program_;
  LineRow row_;
  LineSequence rows_;
  std::optional<bool> is_live_;  // decided by the sequence's first row
  RangeIndex<LineSequence> sequences_;
};

RangeIndex<LineSequence> LineTable::read_sequences(std::span<const ElfRange> code) const {
  return Machine(*this, code).run();
}

}  // namespace cfgprof
