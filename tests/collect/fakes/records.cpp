#include "fakes/records.h"

#include <sys/mman.h>

#include <bit>

#include "base/bytes/byte_writer.h"

namespace cfgprof::test {
namespace {

constexpr std::uint64_t kJunk = 0xdeadbeefdeadbeef;

class Encoder {
 public:
  Encoder(const RecordLayout& layout, const RecordContext& context) : layout_(layout), context_(context) {}

  void sample(const Sample& sample) {
    header_ = {PERF_RECORD_SAMPLE, static_cast<std::uint16_t>(sample.mode)};
    field(PERF_SAMPLE_IDENTIFIER, context_.id);
    field(PERF_SAMPLE_IP, sample.ip);
    thread_and_time();
    field(PERF_SAMPLE_ADDR, kJunk);
    event_and_cpu();
    field(PERF_SAMPLE_PERIOD, sample.period);
    if (has(PERF_SAMPLE_READ)) counters(sample.filler);
    if (field(PERF_SAMPLE_CALLCHAIN, sample.filler)) junk(sample.filler);
    if (field(PERF_SAMPLE_RAW, static_cast<std::uint32_t>(4 + 8 * sample.filler), std::uint32_t{0})) {
      junk(sample.filler);
    }
    if (field(PERF_SAMPLE_BRANCH_STACK, sample.branches.size())) {
      if ((layout_.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0) junk(1);
      for (const BranchEntry& branch : sample.branches) put(branch);
    }
    const std::uint64_t abi = sample.registers.empty() ? PERF_SAMPLE_REGS_ABI_NONE : PERF_SAMPLE_REGS_ABI_64;
    if (field(PERF_SAMPLE_REGS_USER, abi) && !sample.registers.empty()) {
      std::vector<std::uint64_t> registers = sample.registers;
      registers.resize(std::popcount(layout_.user_registers));
      for (const std::uint64_t value : registers) put(value);
    }
    if (sample.cgroup != 0) field(PERF_SAMPLE_CGROUP, sample.cgroup);
  }

  void operator()(const MapRecord& map) {
    header_ = {PERF_RECORD_MMAP2, static_cast<std::uint16_t>(map.mode)};
    put(map.pid, map.tid, map.range.start, map.range.size(), map.offset);
    if (map.build_id.empty()) {
      put(map.file.major, map.file.minor, map.file.inode, map.file.generation);
    } else {
      header_.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
      put(static_cast<std::uint32_t>(map.build_id.size()));
      body_.append(map.build_id);
      body_.append(Bytes(20 - map.build_id.size()));
    }
    put(map.executable ? PROT_READ | PROT_EXEC : PROT_READ, MAP_PRIVATE);
    text(map.path);
  }
  void operator()(const CommRecord& comm) {
    header_ = {PERF_RECORD_COMM, static_cast<std::uint16_t>(comm.is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0)};
    put(comm.pid, comm.tid);
    text(comm.name);
  }
  void operator()(const ForkRecord& fork) {
    header_ = {PERF_RECORD_FORK};
    put(fork.pid, fork.parent_pid, fork.tid, fork.parent_tid, context_.time);
  }
  void operator()(const ExitRecord& exit) {
    header_ = {PERF_RECORD_EXIT};
    put(exit.pid, pid_t{1}, exit.tid, pid_t{1}, context_.time);
  }
  void operator()(const LostRecord& lost) {
    header_ = {lost.samples_only ? PERF_RECORD_LOST_SAMPLES : PERF_RECORD_LOST};
    if (!lost.samples_only) put(context_.id);
    put(lost.count);
  }
  void operator()(const ThrottleRecord& throttle) {
    header_ = {throttle.throttled ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE};
    put(throttle.time, context_.id, throttle.stream_id);
  }
  void operator()(const KernelSymbolRecord& /*symbol*/) { header_ = {PERF_RECORD_KSYMBOL}; }
  void operator()(const OtherRecord& other) { header_ = {other.type}; }
  void operator()(const SampleRecord& /*sample*/) { header_ = {PERF_RECORD_SAMPLE}; }

  void trailer() {
    if (!layout_.sample_id_all) return;
    thread_and_time();
    event_and_cpu();
    field(PERF_SAMPLE_IDENTIFIER, context_.id);
  }

  Bytes finish() {
    header_.size = static_cast<std::uint16_t>(sizeof header_ + body_.view().size());
    ByteWriter whole;
    whole.write(header_);
    whole.append(body_.view());
    return whole.take();
  }

 private:
  [[nodiscard]] bool has(std::uint64_t bit) const { return (layout_.sample_type & bit) != 0; }
  void put(const auto&... values) { (body_.write(values), ...); }
  bool field(std::uint64_t bit, const auto&... values) {
    if (has(bit)) put(values...);
    return has(bit);
  }
  void junk(std::size_t words) {
    for (std::size_t word = 0; word < words; ++word) put(kJunk);
  }
  void text(std::string_view text) {
    body_.append(as_bytes(text));
    body_.append(Bytes(8 - text.size() % 8));
  }
  void thread_and_time() {
    field(PERF_SAMPLE_TID, context_.pid, context_.tid);
    field(PERF_SAMPLE_TIME, context_.time);
  }
  void event_and_cpu() {
    field(PERF_SAMPLE_ID, context_.id);
    field(PERF_SAMPLE_STREAM_ID, context_.stream_id);
    field(PERF_SAMPLE_CPU, context_.cpu, std::uint32_t{0});
  }
  void counters(std::size_t group_size) {
    const auto one_if = [&](std::uint64_t bit) { return (layout_.read_format & bit) != 0 ? 1U : 0U; };
    const bool group = one_if(PERF_FORMAT_GROUP) == 1;
    if (group) put(group_size);
    junk(one_if(PERF_FORMAT_TOTAL_TIME_ENABLED) + one_if(PERF_FORMAT_TOTAL_TIME_RUNNING));
    junk((group ? group_size : 1) * (1 + one_if(PERF_FORMAT_ID) + one_if(PERF_FORMAT_LOST)));
  }

  RecordLayout layout_;
  RecordContext context_;
  perf_event_header header_{};
  ByteWriter body_;
};

}  // namespace

Bytes encode_sample(const RecordLayout& layout, const Sample& sample) {
  Encoder encoder(layout, sample.context);
  encoder.sample(sample);
  return encoder.finish();
}

Bytes encode_record(const RecordLayout& layout, const Record& record, const RecordContext& context) {
  Encoder encoder(layout, context);
  std::visit(encoder, record);
  encoder.trailer();
  return encoder.finish();
}

}  // namespace cfgprof::test
