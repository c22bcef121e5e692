#include "collect/perf/record.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::uint64_t kBranchCounters = 1U << 19;  // PERF_SAMPLE_BRANCH_COUNTERS, newer than Debian 12's headers
constexpr std::uint32_t kFirstToolRecord = 64;       // perf's own records, which have no trailer
constexpr std::size_t kBuildIdField = 20;
constexpr std::uint32_t kMaxMinorNumber = (1U << 20) - 1;
constexpr std::uint32_t kProtExec = 4;
constexpr bool has(std::uint64_t bits, std::uint64_t bit) { return (bits & bit) != 0; }

CpuMode mode_of(const perf_event_header& header) {
  const unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  return mode <= PERF_RECORD_MISC_GUEST_USER ? static_cast<CpuMode>(mode) : CpuMode::Unknown;
}

void read_thread_and_time(ByteReader& in, std::uint64_t fields, RecordContext& context) {
  if (has(fields, PERF_SAMPLE_TID)) {
    context.pid = in.read<pid_t>("pid");
    context.tid = in.read<pid_t>("tid");
  }
  if (has(fields, PERF_SAMPLE_TIME)) context.time = in.read<std::uint64_t>("time");
}

void read_event_and_cpu(ByteReader& in, std::uint64_t fields, RecordContext& context) {
  if (has(fields, PERF_SAMPLE_ID)) context.id = in.read<std::uint64_t>("event id");
  if (has(fields, PERF_SAMPLE_STREAM_ID)) context.stream_id = in.read<std::uint64_t>("stream id");
  if (has(fields, PERF_SAMPLE_CPU)) context.cpu = static_cast<std::uint32_t>(in.read<std::uint64_t>("cpu"));
}

/// Returns the instruction address, which lies among the context's fields.
RuntimeAddress read_sample_start(ByteReader& in, std::uint64_t fields, RecordContext& context) {
  if (has(fields, PERF_SAMPLE_IDENTIFIER)) context.id = in.read<std::uint64_t>("event id");
  const auto ip = has(fields, PERF_SAMPLE_IP) ? in.read<RuntimeAddress>("instruction address") : RuntimeAddress{};
  read_thread_and_time(in, fields, context);
  if (has(fields, PERF_SAMPLE_ADDR)) in.skip(kWord, "data address");
  read_event_and_cpu(in, fields, context);
  return ip;
}

void skip_counters(ByteReader& in, std::uint64_t format) {
  const std::uint64_t events = has(format, PERF_FORMAT_GROUP) ? in.read<std::uint64_t>("group size") : 1;
  in.skip(kWord * std::popcount(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)), "times");
  in.take_array(events, kWord * (1 + std::popcount(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))), "counters");
}

std::span<const BranchEntry> read_branches(ByteReader& in, std::uint64_t branch_sample_type) {
  const auto count = in.read<std::uint64_t>("number of branches");
  if (has(branch_sample_type, PERF_SAMPLE_BRANCH_HW_INDEX)) in.skip(kWord, "branch index");
  const ByteView entries = in.take_array(count, sizeof(BranchEntry), "branch stack");
  if (has(branch_sample_type, kBranchCounters)) in.take_array(count, kWord, "branch counters");
  return {reinterpret_cast<const BranchEntry*>(entries.data()), entries.size() / sizeof(BranchEntry)};
}

void read_sample(ByteReader& in, const RecordLayout& layout, SampleRecord& sample) {
  const std::uint64_t fields = layout.sample_type;
  sample.ip = read_sample_start(in, fields, sample.context);
  sample.period = has(fields, PERF_SAMPLE_PERIOD) ? in.read<std::uint64_t>("period") : layout.fixed_period;
  if (has(fields, PERF_SAMPLE_READ)) skip_counters(in, layout.read_format);
  if (has(fields, PERF_SAMPLE_CALLCHAIN)) {
    sample.call_chain = in.take_array(in.read<std::uint64_t>("call depth"), kWord, "call chain");
  }
  if (has(fields, PERF_SAMPLE_RAW)) in.skip(in.read<std::uint32_t>("raw size"), "raw data");
  if (has(fields, PERF_SAMPLE_BRANCH_STACK)) sample.branches = read_branches(in, layout.branch_sample_type);
  sample.branches_are_calls = has(layout.branch_sample_type, PERF_SAMPLE_BRANCH_CALL_STACK);
  const auto abi = has(fields, PERF_SAMPLE_REGS_USER) ? in.read<std::uint64_t>("register ABI") : 0;
  if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
    sample.registers = {layout.user_registers, in.take(kWord * std::popcount(layout.user_registers), "registers"),
                        abi != PERF_SAMPLE_REGS_ABI_32};
  }
  if (const auto room = has(fields, PERF_SAMPLE_STACK_USER) ? in.read<std::uint64_t>("stack size") : 0; room != 0) {
    const ByteView bytes = in.take(room, "stack");
    sample.stack = bytes.first(std::min(in.read<std::uint64_t>("used stack size"), bytes.size()));
  }
  constexpr std::uint64_t kUnreadFields = PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |
                                          PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR;
  // It is missing where the kernel refused to add it.
  if (has(fields, PERF_SAMPLE_CGROUP) && (fields & kUnreadFields) == 0 && in.remaining() >= kWord) {
    sample.cgroup = in.read<std::uint64_t>("cgroup");
  }
}

/// Until October 2026 the kernel left the build-id flag set in the records of every event that came after one that had
/// asked for build-ids, though these records held an inode. perf also writes build-ids unasked, into the records that
/// it synthesizes, but those bytes are not plausible as a device and an inode.
bool holds_build_id(ByteReader in, const perf_event_header& header, const RecordLayout& layout) {
  if (!has(header.misc, PERF_RECORD_MISC_MMAP_BUILD_ID)) return false;
  if (layout.asks_for_build_ids) return true;
  const auto file = in.read<FileId>("device and inode");
  return file.minor > kMaxMinorNumber || file.generation > UINT32_MAX;
}

MapRecord read_map(ByteReader& in, const perf_event_header& header, const RecordLayout& layout) {
  MapRecord map{.pid = in.read<pid_t>("pid"), .tid = in.read<pid_t>("tid"), .mode = mode_of(header)};
  map.range.start = in.read<RuntimeAddress>("mapping address");
  // perf gives the kernel's own mapping a length that runs past the end of the address space.
  map.range.end = map.range.start + std::min(in.read<std::uint64_t>("mapping length"), ~raw(map.range.start));
  map.offset = in.read<FileOffset>("mapping offset");
  map.executable = !has(header.misc, PERF_RECORD_MISC_MMAP_DATA);
  if (header.type == PERF_RECORD_MMAP2) {
    if (holds_build_id(in, header, layout)) {
      const std::size_t size = in.read<std::uint32_t>("build-id size") & 0xffU;
      const ByteView field = in.take(kBuildIdField, "build-id");
      map.build_id = field.first(std::min(size, field.size()));
    } else {
      map.file = in.read<FileId>("device and inode");
    }
    // Early writers of MMAP2 left the protection zero.
    if (const auto protection = in.read<std::uint32_t>("protection"); protection != 0) {
      map.executable = has(protection, kProtExec);
    }
    in.skip(sizeof(std::uint32_t), "mapping flags");
  }
  map.path = in.c_string("path");
  return map;
}

Record read_task(ByteReader& in, const perf_event_header& header) {
  const auto pid = in.read<pid_t>("pid");
  const auto parent_pid = in.read<pid_t>("parent pid");
  const auto tid = in.read<pid_t>("tid");
  if (header.type == PERF_RECORD_EXIT) return ExitRecord{.pid = pid, .tid = tid};
  return ForkRecord{.pid = pid,
                    .tid = tid,
                    .parent_pid = parent_pid,
                    .parent_tid = in.read<pid_t>("parent tid"),
                    .synthesized = has(header.misc, PERF_RECORD_MISC_FORK_EXEC)};
}

Record read_body(ByteReader& in, const perf_event_header& header, const RecordLayout& layout) {
  switch (header.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      return read_map(in, header, layout);
    case PERF_RECORD_COMM:
      return CommRecord{.pid = in.read<pid_t>("pid"),
                        .tid = in.read<pid_t>("tid"),
                        .name = in.c_string("command"),
                        .is_exec = has(header.misc, PERF_RECORD_MISC_COMM_EXEC)};
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      return read_task(in, header);
    case PERF_RECORD_LOST:
      in.skip(kWord, "event id");
      return LostRecord{.count = in.read<std::uint64_t>("number lost")};
    case PERF_RECORD_LOST_SAMPLES:
      return LostRecord{.count = in.read<std::uint64_t>("number lost"), .samples_only = true};
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE: {
      const auto time = in.read<std::uint64_t>("time");
      in.skip(kWord, "event id");
      return ThrottleRecord{time, in.read<std::uint64_t>("stream id"), header.type == PERF_RECORD_THROTTLE};
    }
    case PERF_RECORD_KSYMBOL: {
      const auto start = in.read<RuntimeAddress>("symbol address");
      const RuntimeAddress end = start + in.read<std::uint32_t>("symbol size");
      in.skip(sizeof(std::uint16_t), "symbol type");
      const bool is_removed = has(in.read<std::uint16_t>("symbol flags"), PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
      return KernelSymbolRecord{{start, end}, is_removed, in.c_string("symbol name")};
    }
    default:
      return OtherRecord{header.type};
  }
}

/// Leaves `in` just after the header, and limits it to the size that the header states.
perf_event_header read_header(ByteReader& in, ByteView bytes, std::uint64_t origin) {
  const auto header = in.read<perf_event_header>("record header");
  if (header.size < sizeof header) in.reject("a record is shorter than its header");
  if (header.size > bytes.size()) in.skip(header.size - sizeof header, "record");
  if (in.ok() && header.size < bytes.size()) {
    in = ByteReader(bytes.first(header.size), origin);
    in.skip(sizeof header, "record header");
  }
  return header;
}

}  // namespace

RecordLayout RecordLayout::of(const perf_event_attr& attr) {
  return {.sample_type = attr.sample_type,
          .read_format = attr.read_format,
          .branch_sample_type = attr.branch_sample_type,
          .user_registers = attr.sample_regs_user,
          .fixed_period = attr.freq != 0 ? 0 : attr.sample_period,
          .sample_id_all = attr.sample_id_all != 0,
          .asks_for_build_ids = attr.build_id != 0};
}

std::optional<std::uint64_t> UserRegisters::get(unsigned number) const {
  if (number >= 64 || !has(mask, std::uint64_t{1} << number)) return std::nullopt;
  std::uint64_t value = 0;
  std::memcpy(&value, values.data() + kWord * std::popcount(mask & ((std::uint64_t{1} << number) - 1)), kWord);
  return value;
}

Result<Record> decode_record(const RecordLayout& layout, ByteView bytes, std::uint64_t origin) {
  ByteReader in(bytes, origin);
  const perf_event_header header = read_header(in, bytes, origin);
  Record record;
  if (header.type == PERF_RECORD_SAMPLE) {
    read_sample(in, layout, record.emplace<SampleRecord>(SampleRecord{.mode = mode_of(header)}));
  } else {
    record = read_body(in, header, layout);
  }
  if (!in.ok()) return Failure(in.status().error());
  return record;
}

ByteView without_unused_stack(const RecordLayout& layout, ByteView record, Bytes& room) {
  if (!has(layout.sample_type, PERF_SAMPLE_STACK_USER)) return record;
  const Result<Record> decoded = decode_record(layout, record);
  const auto* sample = decoded ? std::get_if<SampleRecord>(&*decoded) : nullptr;
  if (sample == nullptr || sample->stack.empty()) return record;
  // The stack is stored as the size of its room, that room, and the size that is used.
  const auto start = static_cast<std::size_t>(sample->stack.data() - record.data());
  const std::uint64_t used = sample->stack.size();
  const ByteView rest = record.subspan(start + ByteReader(record.subspan(start - kWord)).read<std::uint64_t>("size"));
  room.assign(record.data(), record.data() + start + used);
  room.insert(room.end(), rest.begin(), rest.end());
  const auto size = static_cast<std::uint16_t>(room.size());
  std::memcpy(&room[start - kWord], &used, sizeof used);
  std::memcpy(&room[offsetof(perf_event_header, size)], &size, sizeof size);
  return room;
}

RecordContext peek_context(const RecordLayout& layout, ByteView bytes) {
  ByteReader in(bytes);
  const perf_event_header header = read_header(in, bytes, 0);
  const std::uint64_t fields = layout.sample_type;
  RecordContext context;
  if (header.type == PERF_RECORD_SAMPLE) {
    read_sample_start(in, fields, context);
  } else if (layout.sample_id_all && header.type < kFirstToolRecord) {
    const std::size_t trailer = kWord * std::popcount(fields & kSampleIdFields);
    in.skip(in.remaining() - std::min(trailer, in.remaining()), "record body");
    read_thread_and_time(in, fields, context);
    read_event_and_cpu(in, fields, context);
    if (has(fields, PERF_SAMPLE_IDENTIFIER)) context.id = in.read<std::uint64_t>("event id");
  }
  return in.ok() ? context : RecordContext{};
}

std::uint64_t peek_event_id(const RecordLayout& layout, ByteView record) {
  const std::uint64_t fields = layout.sample_type;
  if (!has(fields, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) return 0;
  const auto size_unless_identified = [&](std::uint64_t others) {
    return has(fields, PERF_SAMPLE_IDENTIFIER) ? 0 : kWord * std::popcount(fields & others);
  };
  ByteReader in(record);
  if (in.read<perf_event_header>("record header").type == PERF_RECORD_SAMPLE) {
    in.skip(size_unless_identified(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR), "fields");
  } else {
    const std::size_t from_end = kWord + size_unless_identified(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    if (!layout.sample_id_all || in.remaining() < from_end) return 0;
    in.skip(in.remaining() - from_end, "record body");
  }
  return in.read<std::uint64_t>("event id");
}

}  // namespace cfgprof
