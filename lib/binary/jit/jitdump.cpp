#include "binary/jit/jitdump.h"

#include "base/bytes/byte_reader.h"
#include "binary/jit/jitdump_lines.h"

namespace cfgprof {
namespace {

struct DumpHeader {
  std::uint32_t magic;
  std::uint32_t version;
  std::uint32_t size;
  std::uint32_t elf_machine;
  std::uint32_t reserved;
  std::uint32_t pid;
  std::uint64_t time;
  std::uint64_t flags;

  [[nodiscard]] bool is_valid() const { return magic == 0x4a695444 && size >= sizeof(DumpHeader); }
  [[nodiscard]] bool counts_cycles() const { return (flags & 1U) != 0; }
  [[nodiscard]] bool is_from_v8() const { return reserved == 0xdeadbeef; }
};

enum class DumpRecordKind : std::uint32_t { Load, Move, Lines };

struct DumpRecord {
  DumpRecordKind kind;
  std::uint32_t size;  // with this prefix
  std::uint64_t time;
};

/// The name and the code follow.
struct DumpLoad {
  DumpRecord record;
  std::uint32_t pid;
  std::uint32_t tid;
  std::uint64_t virtual_address;
  RuntimeAddress start;
  std::uint64_t code_size;
  std::uint64_t index;

  [[nodiscard]] bool holds_its_code() const {
    return record.size > sizeof(DumpLoad) && code_size < record.size - sizeof(DumpLoad);
  }
};

struct DumpMove {
  DumpRecord record;
  std::uint32_t pid;
  std::uint32_t tid;
  std::uint64_t virtual_address;
  RuntimeAddress from;
  RuntimeAddress to;
  std::uint64_t code_size;
  std::uint64_t index;
};

/// The lines follow.
struct DumpLines {
  DumpRecord record;
  RuntimeAddress start;
  std::uint64_t count;
};

/// All zeros past the file's end.
template <typename T>
T dump_part_at(FileWindow& file, std::uint64_t position) {
  return ByteReader(file.at(position, sizeof(T))).read<T>("record");
}

bool is_possible_code(RuntimeAddress start, std::uint64_t size) {
  return size <= UINT32_MAX && raw(start) <= UINT64_MAX - size;
}

/// `entry` has the record's time and position. Returns false if the record is damaged.
bool scan_dump_record(FileWindow& file, const DumpRecord& record, JitEntry entry, JitScan& scan) {
  JitCursor& cursor = scan.next;
  if (record.kind == DumpRecordKind::Lines) {
    if (record.size < sizeof(DumpLines)) return false;
    cursor.lines_position = entry.position;
    cursor.lines_address = dump_part_at<DumpLines>(file, entry.position).start;
  } else if (record.kind == DumpRecordKind::Load) {
    const auto load = dump_part_at<DumpLoad>(file, entry.position);
    if (!load.holds_its_code() || !is_possible_code(load.start, load.code_size)) return false;
    entry.start = load.start;
    entry.size = static_cast<std::uint32_t>(load.code_size);
    entry.name_position = entry.position;
    if (cursor.lines_address == load.start) {
      entry.lines_position = static_cast<std::uint32_t>(std::exchange(cursor.lines_position, 0));
    }
    if (entry.size != 0) scan.entries.push_back(entry);
  } else if (record.kind == DumpRecordKind::Move) {
    const auto move = dump_part_at<DumpMove>(file, entry.position);
    if (record.size < sizeof(DumpMove) || !is_possible_code(move.to, move.code_size)) return false;
    entry.start = move.to;
    entry.size = static_cast<std::uint32_t>(move.code_size);
    scan.moves.push_back({scan.entries.size(), move.from});
    scan.entries.push_back(entry);
  }
  return true;
}

void read_dump_lines(FileWindow& file, const DumpHeader& header, const JitEntry& entry, JitFunction& function) {
  constexpr std::uint32_t kMaxLinesRecordBytes = 1U << 20;
  // V8 adds the size of the ELF header that `perf inject` puts before the code.
  constexpr std::uint64_t kV8LineShift = 0x40;
  const auto lines = dump_part_at<DumpLines>(file, entry.lines_position);
  const std::uint32_t size = lines.record.size;
  if (lines.record.kind != DumpRecordKind::Lines || size < sizeof lines || size > kMaxLinesRecordBytes) return;
  add_jitdump_lines(file.at(entry.lines_position + sizeof lines, size - sizeof lines), lines.count,
                    lines.start + (header.is_from_v8() ? kV8LineShift : 0), function);
}

}  // namespace

void scan_jitdump(FileWindow& file, JitScan& scan) {
  if (file.file_size() < sizeof(DumpHeader)) return;
  const auto header = dump_part_at<DumpHeader>(file, 0);
  if (!header.is_valid() || header.size > file.file_size()) {
    scan.note_damage("it does not begin as a little-endian jitdump does");
    return;
  }
  std::uint64_t& position = scan.next.position;
  position = std::max<std::uint64_t>(position, header.size);
  for (const std::uint64_t first = position;
       position + sizeof(DumpRecord) <= file.file_size() && !scan.is_full(first);) {
    const auto record = dump_part_at<DumpRecord>(file, position);
    if (record.size < sizeof record || record.size > kMaxJitFileBytes) {
      scan.note_damage(fmt::format("the record at byte {} has an impossible size", position));
      return;
    }
    if (position + record.size > file.file_size()) return;
    const JitEntry entry{.time = header.counts_cycles() ? 0 : record.time,
                         .position = static_cast<std::uint32_t>(position)};
    if (!scan_dump_record(file, record, entry, scan)) {
      scan.note_damage(fmt::format("the record at byte {} is damaged", position));
    }
    position += record.size;
  }
}

std::optional<JitFunction> read_jitdump_function(FileWindow& file, const JitEntry& entry, Architecture architecture) {
  const auto load = dump_part_at<DumpLoad>(file, entry.name_position);
  if (load.record.kind != DumpRecordKind::Load || !load.holds_its_code() || load.code_size != entry.size) {
    return std::nullopt;
  }
  const std::uint64_t name_position = entry.name_position + sizeof load;
  const std::size_t room = load.record.size - sizeof load - load.code_size;
  const std::string_view text = as_text(file.at(name_position, std::min(room, kMaxJitNameBytes)));
  JitFunction function{.name = std::string(text.substr(0, text.find('\0')))};
  if (function.name.empty()) return std::nullopt;

  const auto header = dump_part_at<DumpHeader>(file, 0);
  const bool is_wanted = architecture != Architecture::Unknown &&
                         architecture == architecture_of_elf(true, static_cast<std::uint16_t>(header.elf_machine));
  if (!is_wanted || load.code_size > kFunctionSlotBytes) return function;
  // Some runtimes pad the record after the code, so that is found by the name's end wherever that is known.
  const std::size_t name_bytes = function.name.size() < text.size() ? function.name.size() + 1 : room;
  const ByteView bytes = file.at(name_position + name_bytes, load.code_size);
  if (bytes.size() != load.code_size) return std::nullopt;
  function.code.bytes.assign(bytes.begin(), bytes.end());
  if (entry.lines_position != 0) read_dump_lines(file, header, entry, function);
  return function;
}

}  // namespace cfgprof
