#include <rapidcheck.h>

#include <cstddef>
#include <cstring>
#include <functional>
#include <numeric>

#include "base/bytes/byte_writer.h"
#include "collect/perf/attr.h"
#include "fakes/fake_ring.h"
#include "fakes/records.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

template <typename T = std::uint64_t>
T any() {
  return *rc::gen::resize(100, rc::gen::arbitrary<T>());
}

std::size_t below(std::size_t limit) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, limit)); }

RecordLayout any_layout() {
  constexpr std::uint64_t kFields = ((PERF_SAMPLE_REGS_USER << 1) - 1) | PERF_SAMPLE_IDENTIFIER;
  return {.sample_type = any() & kFields,
          .read_format = below(32),
          .branch_sample_type = any() & PERF_SAMPLE_BRANCH_HW_INDEX,
          .user_registers = any() | 1,
          .fixed_period = any(),
          .sample_id_all = true,
          .asks_for_build_ids = true};
}

RecordContext any_context() { return {any<pid_t>(), any<pid_t>(), any(), any(), any(), any<std::uint32_t>()}; }

Sample any_sample() {
  Sample sample{.context = any_context(), .ip = RuntimeAddress{any()}, .period = any(), .filler = below(4)};
  for (std::size_t left = below(5); left > 0; --left) {
    sample.branches.push_back({RuntimeAddress{any()}, RuntimeAddress{any()}, any()});
  }
  if (any<bool>()) sample.registers = {any()};
  return sample;
}

void assert_context(const RecordLayout& layout, const RecordContext& found, const RecordContext& sent) {
  const auto kept = [&](std::uint64_t bits, auto value) { return (layout.sample_type & bits) != 0 ? value : 0; };
  RC_ASSERT(found.pid == kept(PERF_SAMPLE_TID, sent.pid));
  RC_ASSERT(found.tid == kept(PERF_SAMPLE_TID, sent.tid));
  RC_ASSERT(found.time == kept(PERF_SAMPLE_TIME, sent.time));
  RC_ASSERT(found.id == kept(PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER, sent.id));
  RC_ASSERT(found.stream_id == kept(PERF_SAMPLE_STREAM_ID, sent.stream_id));
  RC_ASSERT(found.cpu == kept(PERF_SAMPLE_CPU, sent.cpu));
}

void state_size(Bytes& record, std::size_t size) {
  const auto field = static_cast<std::uint16_t>(size);
  std::memcpy(record.data() + offsetof(perf_event_header, size), &field, sizeof field);
}

const RecordLayout kClock = RecordLayout::of(clock_attr(1000));

TEST_CASE("a sample is decoded whichever fields it has") {
  CHECK(rc::check([] {
    const RecordLayout layout = any_layout();
    const Sample sent = any_sample();
    const Bytes bytes = encode_sample(layout, sent);
    const auto found = std::get<SampleRecord>(decode_record(layout, bytes).value());
    const auto has = [&](std::uint64_t bit) { return (layout.sample_type & bit) != 0; };
    assert_context(layout, found.context, sent.context);
    assert_context(layout, peek_context(layout, bytes), sent.context);
    RC_ASSERT(found.mode == CpuMode::User);
    RC_ASSERT(raw(found.ip) == (has(PERF_SAMPLE_IP) ? raw(sent.ip) : 0));
    RC_ASSERT(found.period == (has(PERF_SAMPLE_PERIOD) ? sent.period : layout.fixed_period));
    RC_ASSERT(found.branches.size() == (has(PERF_SAMPLE_BRANCH_STACK) ? sent.branches.size() : 0));
    RC_ASSERT(std::ranges::equal(std::as_bytes(found.branches),
                                 std::as_bytes(std::span(sent.branches).first(found.branches.size()))));
    const bool has_registers = has(PERF_SAMPLE_REGS_USER) && !sent.registers.empty();
    RC_ASSERT(found.registers.get(0) == (has_registers ? std::optional(sent.registers[0]) : std::nullopt));
  }));
}

TEST_CASE("trimming the room for a stack keeps the stack, and what follows it") {
  CHECK(rc::check([] {
    const RecordLayout layout{.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CGROUP};
    const auto room = *rc::gen::container<Bytes>(8 * (1 + below(20)), rc::gen::arbitrary<std::uint8_t>());
    const std::uint64_t used = below(room.size() + 1);
    const std::uint64_t cgroup = any();
    ByteWriter out;
    out.write(perf_event_header{.type = PERF_RECORD_SAMPLE});
    out.write(std::array<std::uint64_t, 2>{any(), room.size()});
    out.append(room);
    out.write(std::array{used, cgroup});
    Bytes whole = out.take();
    state_size(whole, whole.size());

    Bytes scratch;
    const ByteView trimmed = without_unused_stack(layout, whole, scratch);
    const auto found = std::get<SampleRecord>(decode_record(layout, trimmed).value());
    RC_ASSERT(std::ranges::equal(found.stack, ByteView(room).first(used)));
    RC_ASSERT(found.cgroup == cgroup);
    RC_ASSERT(used == 0U || trimmed.size() == whole.size() - room.size() + used);
  }));
}

TEST_CASE("a sample cut short is refused, whatever size it states") {
  CHECK(rc::check([] {
    const RecordLayout layout = any_layout();
    const Bytes whole = encode_sample(layout, any_sample());
    Bytes cut(whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(below(whole.size())));
    RC_ASSERT(!decode_record(layout, cut).has_value());
    RC_ASSERT(peek_context(layout, cut).time == 0U);
    if (cut.size() < sizeof(perf_event_header)) return;
    state_size(cut, cut.size());
    RC_ASSERT(!decode_record(layout, cut).has_value());
  }));
}

TEST_CASE("what is decoded from arbitrary bytes lies within them") {
  CHECK(rc::check([] {
    auto bytes = *rc::gen::container<Bytes>(8 + below(160), rc::gen::element<std::uint8_t>(0, 0, 0, 0, 1, 2, 0xff));
    const auto type = *rc::gen::element<std::uint32_t>(PERF_RECORD_SAMPLE, PERF_RECORD_MMAP, PERF_RECORD_MMAP2);
    std::memcpy(bytes.data(), &type, sizeof type);
    state_size(bytes, bytes.size());
    const Result<Record> record = decode_record(any_layout(), bytes);
    if (!record) return;
    const auto assert_within = [&](auto view) {
      const auto part = std::as_bytes(std::span(view));
      const auto all = std::as_bytes(std::span(bytes));
      RC_ASSERT(part.empty() || (part.data() >= all.data() && part.data() + part.size() <= all.data() + all.size()));
    };
    if (const auto* sample = std::get_if<SampleRecord>(&*record)) {
      assert_within(sample->branches);
      assert_within(sample->registers.values);
    } else {
      const auto& map = std::get<MapRecord>(*record);
      assert_within(map.path);
      assert_within(map.build_id);
      RC_ASSERT(map.range.start <= map.range.end);
    }
  }));
}

TEST_CASE("a branch count that would overflow is refused, with its place in the file") {
  const RecordLayout layout{.sample_type = PERF_SAMPLE_BRANCH_STACK};
  Bytes bytes = encode_sample(layout, {});
  const std::uint64_t count = std::uint64_t{1} << 61;  // times 24 bytes, it wraps to 0
  std::memcpy(&bytes[8], &count, sizeof count);
  CHECK_THAT(error_of(decode_record(layout, bytes, 0x500)),
             Catch::Contains("branch stack") && Catch::Contains("0x510"));
}

TEST_CASE("a mapping is decoded, with its inode or its build-id, and its trailer is found") {
  CHECK(rc::check([] {
    const RecordLayout layout = any_layout();
    const RecordContext context = any_context();
    const std::string path(below(40), 'p');
    const Bytes build_id(any<bool>() ? 1 + below(20) : 0, 0xab);
    const MapRecord sent{.pid = 7,
                         .range = {RuntimeAddress{0x1000}, RuntimeAddress{0x3000}},
                         .offset = FileOffset{any()},
                         .executable = any<bool>(),
                         .file = {.inode = any()},
                         .build_id = build_id,
                         .path = path};
    const Bytes bytes = encode_record(layout, sent, context);
    const auto found = std::get<MapRecord>(decode_record(layout, bytes).value());
    RC_ASSERT(found.pid == 7 && found.range == sent.range && found.offset == sent.offset && found.path == path);
    RC_ASSERT(found.executable == sent.executable);
    RC_ASSERT(std::ranges::equal(found.build_id, build_id));
    RC_ASSERT(found.file.inode == (build_id.empty() ? sent.file.inode : 0));
    assert_context(layout, peek_context(layout, bytes), context);
  }));
}

TEST_CASE("the build-id flag that leaks from another event's record does not hide an inode") {
  CHECK(rc::check([] {
    const FileId file{any<std::uint32_t>() >> 20, any<std::uint32_t>() >> 12, any(), any<std::uint32_t>()};
    const RecordLayout layout = RecordLayout::of(tracking_attr());
    Bytes bytes = encode_record(layout, MapRecord{.file = file, .path = "/bin/app"}, {});
    bytes[offsetof(perf_event_header, misc) + 1] |= PERF_RECORD_MISC_MMAP_BUILD_ID >> 8;
    const auto found = std::get<MapRecord>(decode_record(layout, bytes).value());
    RC_ASSERT(found.build_id.empty());
    RC_ASSERT(std::memcmp(&found.file, &file, sizeof file) == 0);
  }));
}

TEST_CASE("a build-id is read if its event asked for it, or if it cannot be an inode") {
  const auto [asked, filler] = GENERATE(table<unsigned, std::uint8_t>({{1, 0x00}, {0, 0xab}}));
  perf_event_attr attr = tracking_attr();
  attr.build_id = asked & 1U;
  const RecordLayout layout = RecordLayout::of(attr);
  const Bytes build_id(20, filler);
  const Bytes bytes = encode_record(layout, MapRecord{.build_id = build_id, .path = "/bin/app"}, {});
  CHECK(std::ranges::equal(std::get<MapRecord>(must(decode_record(layout, bytes))).build_id, build_id));
}

template <typename T>
T round_trip(const T& record) {
  return std::get<T>(must(decode_record(kClock, encode_record(kClock, record, {}))));
}

TEST_CASE("the other records are decoded") {
  const ForkRecord fork = round_trip(ForkRecord{.pid = 5, .tid = 6, .parent_pid = 4, .parent_tid = 3});
  CHECK(std::tuple(fork.pid, fork.tid, fork.parent_pid, fork.parent_tid) == std::tuple(5, 6, 4, 3));
  CHECK(round_trip(ExitRecord{.pid = 5, .tid = 6}).tid == 6);
  CHECK(round_trip(CommRecord{.name = "a", .is_exec = true}).is_exec);
  CHECK(round_trip(LostRecord{.count = 9}).count == 9);
  CHECK(round_trip(LostRecord{.count = 9, .samples_only = true}).samples_only);
  CHECK(round_trip(ThrottleRecord{.stream_id = 3, .throttled = true}).stream_id == 3);
  CHECK(round_trip(OtherRecord{40}).type == 40);
}

TEST_CASE("of the flags register only the condition flags are kept") {
  const Bytes bytes = encode_sample(kClock, {.registers = {0x10246}});
  CHECK(condition_flags_of(std::get<SampleRecord>(must(decode_record(kClock, bytes)))) == 0x44);
}

TEST_CASE("records leave a ring whole and in order, wherever it wraps") {
  CHECK(rc::check([] {
    // The position itself may wrap too.
    FakeRing ring(256, 8 * (any<bool>() ? below(32) : 0 - below(32)));
    RingReader reader(ring.memory());
    for (int round = 0; round < 4; ++round) {
      std::vector<Bytes> sent;
      for (std::size_t left = below(6); left > 0; --left) {
        Bytes record(8 * (1 + below(32)));
        std::iota(record.begin(), record.end(), any<std::uint8_t>());
        state_size(record, record.size());
        if (ring.push(record)) sent.push_back(record);
      }
      RC_ASSERT(reader.has_records() == !sent.empty());
      std::vector<Bytes> received;
      RC_ASSERT(reader.drain([&](ByteView record) { received.emplace_back(record.begin(), record.end()); }));
      RC_ASSERT(received == sent);
      RC_ASSERT(ring.room() == 256U);
    }
  }));
}

TEST_CASE("a ring recovers from a corrupt header") {
  FakeRing ring(4096);
  RingReader reader(ring.memory());
  const Bytes good = encode_sample(kClock, {});
  Bytes bad = good;
  state_size(bad, GENERATE(0, 4, 4000));
  int visits = 0;
  const auto count = [&](ByteView /*record*/) { ++visits; };
  ring.push(good);
  ring.push(bad);
  CHECK_FALSE(reader.drain(count));
  ring.push(good);
  CHECK(reader.drain(count));
  CHECK(visits == 2);
}

}  // namespace
}  // namespace cfgprof::test
