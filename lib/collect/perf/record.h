#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "base/bytes/bytes.h"
#include "base/result.h"
#include "model/code/address.h"

namespace cfgprof {

/// What `sample_id_all` can append to a record that is not a sample.
constexpr std::uint64_t kSampleIdFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                          PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

/// The parts of an event's attributes that decide what its records hold.
struct RecordLayout {
  std::uint64_t sample_type = 0;
  std::uint64_t read_format = 0;
  std::uint64_t branch_sample_type = 0;
  std::uint64_t user_registers = 0;  // a bit for each register
  std::uint64_t fixed_period = 0;    // used when samples carry no period
  bool sample_id_all = false;
  bool asks_for_build_ids = false;

  static RecordLayout of(const perf_event_attr& attr);
};

/// The thread, time, event and CPU of a record. Fields that the layout leaves out are zero.
struct RecordContext {
  pid_t pid = 0;
  pid_t tid = 0;
  std::uint64_t time = 0;
  std::uint64_t id = 0;         // the event that was opened
  std::uint64_t stream_id = 0;  // the event that fired: another one if it was inherited
  std::uint32_t cpu = 0;
};

enum class CpuMode : std::uint8_t { Unknown, Kernel, User, Hypervisor, GuestKernel, GuestUser };

/// One entry of a branch stack, as the kernel writes it. Packed, since a record in a file need not be aligned.
struct [[gnu::packed]] BranchEntry {
  RuntimeAddress from;
  RuntimeAddress to;
  std::uint64_t flags;

  [[nodiscard]] bool mispredicted() const { return (flags & 1U) != 0; }
  [[nodiscard]] bool aborted() const { return (flags & 8U) != 0; }
  [[nodiscard]] unsigned cycles() const { return flags >> 4 & 0xffffU; }
  [[nodiscard]] bool on_wrong_path() const { return (flags >> 24 & 3U) == 1; }
};

struct UserRegisters {
  std::uint64_t mask = 0;  // zero if the sample has none
  ByteView values;
  bool are_64_bit = true;

  /// `number` is as in asm/perf_regs.h.
  [[nodiscard]] std::optional<std::uint64_t> get(unsigned number) const;
};

struct SampleRecord {
  RecordContext context;
  RuntimeAddress ip{};
  CpuMode mode = CpuMode::Unknown;
  std::uint64_t period = 0;
  std::span<const BranchEntry> branches;  // newest first
  bool branches_are_calls = false;        // and only those that have not returned
  ByteView call_chain;                    // 64-bit addresses, and markers of the modes that they are in
  UserRegisters registers;
  ByteView stack;            // as in ThreadState
  std::uint64_t cgroup = 0;  // the cgroup's id; zero if the sample has none
};

/// Time in a guest counts as kernel time too: to the thread that runs the guest, it is one long system call.
inline bool is_in_kernel(const SampleRecord& sample) {
  return sample.mode != CpuMode::User && sample.mode != CpuMode::Unknown;
}

/// Identifies the file behind a mapping. An inode of zero means that the record does not say.
struct FileId {
  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  std::uint64_t inode = 0;
  std::uint64_t generation = 0;  // tells apart files that had one inode number in turn; zero if unknown
};

/// A new mapping: PERF_RECORD_MMAP or MMAP2.
struct MapRecord {
  pid_t pid = 0;
  pid_t tid = 0;
  CpuMode mode = CpuMode::Unknown;
  AddressRange<RuntimeAddress> range;
  FileOffset offset{};
  bool executable = true;
  bool is_writable = false;  // or shared, so that its bytes can change; only /proc says
  FileId file;
  ByteView build_id;
  std::string_view path;
};

/// A thread has a new name, perhaps through an exec.
struct CommRecord {
  pid_t pid = 0;
  pid_t tid = 0;
  std::string_view name;
  bool is_exec = false;
};

/// A new thread if `pid` equals `parent_pid`, else a new process.
struct ForkRecord {
  pid_t pid = 0;
  pid_t tid = 0;
  pid_t parent_pid = 0;
  pid_t parent_tid = 0;
  bool synthesized = false;  // written by perf for a process that was already running
};

/// The end of one thread.
struct ExitRecord {
  pid_t pid = 0;
  pid_t tid = 0;
};

/// Records that the kernel could not write.
struct LostRecord {
  std::uint64_t count = 0;
  bool samples_only = false;  // else records of any type, mappings among them
};

/// The kernel has paused or resumed an event that sampled too often.
struct ThrottleRecord {
  std::uint64_t time = 0;
  std::uint64_t stream_id = 0;
  bool throttled = false;  // false when sampling resumes
};

/// The kernel has loaded or freed a BPF program or a trampoline.
struct KernelSymbolRecord {
  AddressRange<RuntimeAddress> range;
  bool is_removed = false;
  std::string_view name;
};

struct OtherRecord {
  std::uint32_t type = 0;
};

using Record = std::variant<OtherRecord, SampleRecord, MapRecord, CommRecord, ForkRecord, ExitRecord, LostRecord,
                            ThrottleRecord, KernelSymbolRecord>;

/// Decodes the record at the start of `bytes`, without allocating: views in the result point into `bytes`. `origin` is
/// where they stand in their file, for messages.
Result<Record> decode_record(const RecordLayout& layout, ByteView bytes, std::uint64_t origin = 0);

/// The record without the unused part of its room for a stack, which is most of it. The result may point into `room`.
ByteView without_unused_stack(const RecordLayout& layout, ByteView record, Bytes& room);

/// Decodes just enough to order a record and to find its event. All zero if it is malformed or is not the kernel's.
RecordContext peek_context(const RecordLayout& layout, ByteView bytes);

/// The id of the event that wrote a record; zero if it has none. Events that share a file keep the id in the same
/// place, so the layout of any of them will do.
std::uint64_t peek_event_id(const RecordLayout& layout, ByteView record);

}  // namespace cfgprof
