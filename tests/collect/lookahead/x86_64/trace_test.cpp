// Traces of code that is written out here: what carries over between instructions and between traces, and the limits.

#include <algorithm>
#include <map>

#include "support.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

constexpr U64 kCode = 0x10000;
constexpr U64 kData = 0x800000;
constexpr U64 kPage = 4096;
constexpr int kEpochs = 1 << 13;
enum { kRax, kRcx, kRdx, kRbx, kRsp };

using Code = std::vector<U8>;
const Code kSystemCall = {0x0f, 0x05};

Code operator+(Code first, const Code& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Code load_eax(U8 value) { return {0xb8, value, 0, 0, 0}; }

struct Memory {
  void put(U64 address, const Code& bytes) {
    for (const U8 byte : bytes) {
      pages.try_emplace(address / kPage, kPage).first->second[address % kPage] = byte;
      ++address;
    }
  }

  /// Runs a trace, with rbx pointing at kData.
  TraceEnd trace(U64 ip = kCode, int max_steps = 100'000) {
    start.ip = ip;
    start.general[kRbx] = kData;
    begin_interpreting(interpreter.get(), &start);
    TraceEnd end = kGoingOn;
    for (int count = 0; count < max_steps && end == kGoingOn; ++count) end = interpret_step(interpreter.get());
    get_prediction(interpreter.get(), &prediction);
    return end;
  }

  /// The value of rax after a trace that must reach a system call.
  U64 result(U64 ip = kCode) {
    REQUIRE(trace(ip) == kEndSystemCall);
    REQUIRE(prediction.unknown.general[kRax] == 0);
    return prediction.values.general[kRax];
  }

  static int read(void* self, void* to, U32 size, U64 address) {
    const auto& pages = static_cast<Memory*>(self)->pages;
    for (U32 done = 0; done < size; ++done, ++address) {
      const auto page = pages.find(address / kPage);
      if (page == pages.end()) return 0;
      static_cast<U8*>(to)[done] = page->second[address % kPage];
    }
    return 1;
  }

  std::map<U64, Code> pages;
  Registers start{};
  Prediction prediction{};
  OwnedInterpreter interpreter{new_interpreter(read, this)};
};

TEST_CASE_METHOD(Memory, "code that has changed since the last trace is decoded again") {
  const Code nops(GENERATE(0, 3, 200), 0x90);
  for (const U8 value : Code{1, 2, 1}) {
    put(kCode, nops + load_eax(value) + kSystemCall);
    CHECK(result() == value);
  }
  SECTION("beyond an instruction's eighth byte") {
    for (const U8 top : Code{1, 2}) {
      put(kCode, nops + Code{0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, top} + kSystemCall);
      CHECK(result() == U64{top} << 56);
    }
  }
  SECTION("with other boundaries between instructions") {
    put(kCode, nops + Code{0xb0, 3, 0x90, 0x04, 4} + kSystemCall);  // mov al, 3; nop; add al, 4
    CHECK(result() == 7);
  }
  SECTION("from an unsupported instruction with the same opcode") {
    put(kCode, nops + Code{0xff, 0xf8});
    REQUIRE(trace() == kEndUnsupported);
    put(kCode, nops + Code{0xff, 0xc0} + kSystemCall);  // inc eax
    CHECK(result() == 1);
  }
  SECTION("or is gone") {
    pages.clear();
    CHECK(trace() == kEndUnreadable);
  }
}

TEST_CASE_METHOD(Memory, "an instruction is not remembered past the end of its mapping") {
  put(kCode + kPage - 2, load_eax(0) + kSystemCall);
  CHECK(result(kCode + kPage - 2) == 0);
  pages.erase(kCode / kPage + 1);
  CHECK(trace(kCode + kPage - 2, 1) == kEndUnreadable);
}

TEST_CASE_METHOD(Memory, "an instruction is read whole, wherever it lies in a page") {
  put(kCode, Code(2 * kPage, 0));
  for (U64 ip = kCode; ip < kCode + kPage; ++ip) {
    for (const U8 top : Code{1, 2}) {
      put(ip, Code{0xb8, 0, 0, 0, top} + kSystemCall);  // mov eax
      REQUIRE(result(ip) == U64{top} << 24);
    }
  }
}

TEST_CASE_METHOD(Memory, "a cached instruction is checked against its own code, not against code that displaced it") {
  // Each of many pages starts with the same instruction, until one changes.
  constexpr U64 kPages = 100;
  const Code to_next_page = {0xe9, 0xf8, 0x0f, 0, 0};
  for (U64 page = 0; page < kPages; ++page) put(kCode + page * kPage, Code{0x83, 0xc0, 1} + to_next_page);  // add eax
  put(kCode + kPages * kPage, kSystemCall);
  for (U64 changed = 0; changed < kPages; ++changed) {
    REQUIRE(result() == kPages + changed);
    put(kCode + changed * kPage + 2, {2});
  }
}

TEST_CASE_METHOD(Memory, "each thread has its own thread-local variables") {
  put(kCode, Code{0x64, 0x8b, 0x03} + kSystemCall);  // mov eax, fs:[rbx]
  put(kData, {1, 0, 0, 0, 2});
  CHECK(result() == 1);
  start.fs_base = 4;
  CHECK(result() == 2);
}

TEST_CASE_METHOD(Memory, "entries of an old trace are not reused when the epoch wraps around") {
  const U64 elsewhere = kCode + 16 * kPage + 64;
  put(elsewhere, kSystemCall);
  const int between = GENERATE(kEpochs - 3, kEpochs - 2, kEpochs - 1);
  put(kData, {5});
  put(kCode, load_eax(1) + Code{0x02, 0x03, 0x88, 0x03} + kSystemCall);  // add al, [rbx]; mov [rbx], al
  CHECK(result() == 6);
  for (int count = 0; count < between; ++count) trace(elsewhere);
  put(kCode, load_eax(10));
  put(kData, {20});
  SECTION("in code and data") { CHECK(result() == 30); }
  SECTION("in the lengths of chains") {
    for (int count = 0; count < 3; ++count) {
      trace();
      CHECK(chained_cycles_of(interpreter.get()) == 6);  // the load takes four
    }
  }
  SECTION("in the pages that were written") {
    put(kData, load_eax(9) + kSystemCall);
    CHECK(result(kData) == 9);
  }
}

TEST_CASE_METHOD(Memory, "a loop longer than the cache of steps still runs right") {
  Code body;
  for (int count = 0; count < 10'001; ++count)
    body.insert(body.end(), {0x83, 0xc0, static_cast<U8>(count % 3)});  // add eax
  const auto back = static_cast<U32>(-(body.size() + 8));
  const Code repeat = {0xff, 0xc9, 0x0f, 0x85, static_cast<U8>(back), static_cast<U8>(back >> 8),
                       0xff, 0xff};  // dec ecx; jnz
  put(kCode, body + repeat + kSystemCall);
  start.general[kRcx] = 3;
  CHECK(result() == 3 * 10'000);
  CHECK(result() == 3 * 10'000);
}

TEST_CASE_METHOD(Memory, "a store is seen by its own trace, and by no other") {
  put(kData, Code(128, 0));
  const U8 offset = GENERATE(as<U8>{}, 0, 62);  // the second lies across two lines
  put(kCode,
      Code{0xff, 0x4b, offset, 0x8b, 0x43, offset} + kSystemCall);  // dec dword [rbx + offset]; mov eax, the same
  CHECK(result() == 0xffffffff);
  CHECK(result() == 0xffffffff);
}

TEST_CASE_METHOD(Memory, "code that writes code ends the trace") {
  SECTION("its own") {
    put(kCode, Code{0xc6, 0x05, 1, 0, 0, 0, 2} + load_eax(1) + kSystemCall);  // mov byte [rip + 1], 2
    CHECK(trace() == kEndCodeWritten);
  }
  SECTION("or some that it then jumps to") {
    put(kData, load_eax(1) + kSystemCall);
    put(kCode, {0xc6, 0x43, 1, 2, 0xff, 0xe3});  // mov byte [rbx + 1], 2; jmp rbx
    CHECK(trace() == kEndCodeWritten);
  }
}

TEST_CASE_METHOD(Memory, "what depends on an unknown value ends the trace") {
  const auto [code, end] = GENERATE(table<Code, TraceEnd>({
      {{0x85, 0xc0, 0x74, 0}, kEndUnknownCondition},  // test eax, eax; jz
      {{0xff, 0xe0}, kEndUnknownTarget},              // jmp rax
      {{0x88, 0x08}, kEndUnknownAddress},             // mov [rax], cl
      {{0x8a, 0x08}, kEndSystemCall},                 // mov cl, [rax]
      {{0x31, 0xc0, 0x74, 0}, kEndSystemCall},        // xor eax, eax; jz
  }));
  const Code unknown_eax = GENERATE(Code{0x0f, 0x31}, Code{0x66, 0x0f, 0x7e, 0xc0});  // rdtsc; movd eax, xmm0
  put(kCode, unknown_eax + code + kSystemCall);
  CHECK(trace() == end);
}

TEST_CASE_METHOD(Memory, "the cycle counter rises from its value at the tick") {
  const Code rdtscp = {0x0f, 0x01, 0xf9};
  const Code reading = GENERATE_COPY(Code{0x0f, 0x31}, rdtscp);
  start.cycle_counter = 0x5'0000'1000;
  put(kCode, reading + kSystemCall);
  const U64 first = result();
  CHECK(first - 0x1000 < 100);
  CHECK(prediction.values.general[kRdx] == 5);
  CHECK(prediction.unknown.general[kRcx] == (reading == rdtscp ? 0xffffffff : 0));
  put(kCode, reading + reading + kSystemCall);
  CHECK(result() > first);
  put(kCode, {0x0f, 0x01, 0xfc});  // clzero, which has the same form as rdtscp
  CHECK(trace() == kEndUnsupported);
}

TEST_CASE_METHOD(Memory, "vzeroupper clears what was written since the last one") {
  const Code zero_upper = {0xc5, 0xf8, 0x77};
  const Code fill_ymm1 = GENERATE(Code{0xc5, 0xf5, 0x74, 0xc9}, Code{0xc5, 0xfc, 0x51, 0xc8});  // vpcmpeqb; vsqrtps
  put(kCode, zero_upper + fill_ymm1 + zero_upper + kSystemCall);
  REQUIRE(trace() == kEndSystemCall);
  CHECK((prediction.values.vectors[1][3] | prediction.unknown.vectors[1][3]) == 0);
}

TEST_CASE_METHOD(Memory, "a trace ends when it has no room for a branch or a line") {
  put(kCode, {0xeb, 0xfe});  // jmp to itself
  CHECK(trace() == kEndBuffersFull);
  CHECK(trace_of(interpreter.get())->branch_count == kMaxTraceBranches);

  put(kData, Code(kCellCount * kLineSize, 0));
  put(kCode, {0x8a, 0x03, 0x48, 0x83, 0xc3, 0x40, 0xeb, 0xf8});  // mov al, [rbx]; add rbx, 64; jmp back
  CHECK(trace() == kEndBuffersFull);
  CHECK(trace_of(interpreter.get())->branch_count == kCellCount - kFirstLineCell);
}

TEST_CASE_METHOD(Memory, "only results that depend on each other add up to a chain") {
  const auto cycles_of_ten = [&](const Code& piece) {
    Code code;
    for (int copy = 0; copy < 10; ++copy) code = code + piece;
    put(kCode, code + kSystemCall);
    REQUIRE(trace() == kEndSystemCall);
    return chained_cycles_of(interpreter.get());
  };
  put(kData, {0, 0, 0x80, 0, 0, 0, 0, 0});                    // a pointer to itself
  CHECK(cycles_of_ten({0x48, 0x8b, 0x03}) == 4);              // mov rax, [rbx]
  CHECK(cycles_of_ten({0x48, 0x8b, 0x1b}) == 40);             // mov rbx, [rbx]
  CHECK(cycles_of_ten({0x0f, 0xaf, 0xc0}) == 30);             // imul eax, eax
  CHECK(cycles_of_ten({0x31, 0xc0, 0x0f, 0xaf, 0xc0}) == 4);  // xor eax, eax; imul eax, eax
}

TEST_CASE_METHOD(Memory, "a list waits for each of its lines, whichever field is read first") {
  constexpr U64 kWait = 300;
  constexpr int kNodes = 3;
  const Code value{0x48, 0x03, 0x43, 0x08};  // add rax, [rbx + 8]
  const Code link{0x48, 0x8b, 0x1b};         // mov rbx, [rbx]
  const Code visit = GENERATE_COPY(value + link, link);
  Code code;
  put(kData, Code((kNodes + 1) * kLineSize, 0));
  for (int node = 0; node < kNodes; ++node) {
    put(kData + (node * kLineSize), {static_cast<std::uint8_t>((node + 1) * kLineSize), 0, 0x80});
    code = code + visit;
  }
  put(kCode, code + kSystemCall);
  set_line_wait(interpreter.get(), kWait);
  REQUIRE(trace() == kEndSystemCall);
  CHECK(chained_cycles_of(interpreter.get()) / kWait == kNodes);
}

TEST_CASE_METHOD(Memory, "without a shadow stack, asking for its pointer does nothing") {
  put(kCode, load_eax(7) + Code{0xf3, 0x48, 0x0f, 0x1e, 0xc8} + kSystemCall);  // rdsspq rax
  CHECK(result() == 7);
}

}  // namespace
}  // namespace cfgprof::test
