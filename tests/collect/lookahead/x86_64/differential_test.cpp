// From many points in real programs, a trace must be a prefix of what single-stepping then shows.

#include <fmt/ranges.h>

#include <map>

#include "../random.h"
#include "collect/lookahead/tracer.h"
#include "stepped_process.h"
#include "support.h"
#include "support/check.h"
#include "support/paths.h"
#include "xsave_area.h"

namespace cfgprof::test {
namespace {

constexpr std::size_t kMaxSteps = 600;
constexpr std::size_t kStepsPerProgram = 8'000;
constexpr U64 kPageSize = 4096;

struct Program {
  std::vector<std::string> command;
  std::string environment_variable;
};

std::vector<Program> programs() {
  const std::string text = "/usr/include/elf.h";
  const std::string binary = "/usr/bin/bash";
  const std::string calls = build_path("tests/collect/lookahead/library_calls");
  // glibc chooses its string functions by what the CPU seems to have.
  const std::string without = "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW";
  return {
      {{calls}},
      {{calls}, without},
      {{calls}, without + ",-AVX2,-AVX,-AVX_Fast_Unaligned_Load,-BMI2,-FMA"},
      {{"gzip", "-9c", binary}},
      {{"zstd", "-qc9", "--single-thread", "--no-asyncio", binary}},
      {{"sha256sum", binary, binary}},
      {{"sort", "--parallel=1", text}, "LC_ALL=C.UTF-8"},
      {{"sed", "-E", R"(s/([A-Z_]+)\s+([0-9]+)/\2 \1/)", text}},
      {{"objdump", "-d", binary}},
      {{"bash", "-c", "for ((i = 0; ; ++i)); do printf '%s %f' ${i//1/x} $i; done"}},
      {{"perl", "-e", R"(for (;;) { $h{$i++ % 999} = join ",", sort map { $_ * 1.5 } 1 .. 9 })"}},
      {{"/usr/bin/python3", "-c",
        "import json\nwhile True: json.loads(json.dumps({str(i): i / 4 for i in range(99)}))"}},
  };
}

struct Comparison {
  /// The interpreter's state after each instruction, with all the pieces of a repeated one as one.
  std::vector<Prediction> predict(const Registers& start) {
    std::vector<Prediction> predictions;
    begin_interpreting(interpreter.get(), &start);
    TraceEnd end = kEndLength;
    for (std::size_t count = 0; count < kMaxSteps; ++count) {
      if (const TraceEnd stop = interpret_step(interpreter.get()); stop != kGoingOn) {
        end = stop;
        break;
      }
      Prediction prediction{};
      get_prediction(interpreter.get(), &prediction);
      mark_absent_registers_unknown(prediction);
      if (prediction.values.ip != trace_of(interpreter.get())->last) predictions.push_back(prediction);
    }
    ++ends[std::string(name_of(end))];
    return predictions;
  }

  [[nodiscard]] std::vector<U8> code_at(U64 address) const {
    std::vector<U8> code(15);
    if (!process->read(code.data(), 15, address)) process->read(code.data(), kPageSize - address % kPageSize, address);
    return code;
  }

  /// Returns the number of instructions that it compared.
  std::size_t compare_trace() {
    Registers actual = process->registers();
    const std::vector<Prediction> predictions = predict(actual);
    std::span branches(branches_of(interpreter.get()), trace_of(interpreter.get())->branch_count);
    for (const Prediction& prediction : predictions) {
      const U64 ip = actual.ip;
      while (actual.ip == ip) {
        if (!process->step()) FAIL("the process ended within a trace");
        actual = process->registers();
      }
      std::string wrong = describe_mismatch(prediction, actual);
      if (!branches.empty() && branches.front().from == ip && branches.front().to == actual.ip) {
        branches = branches.subspan(1);
      } else if (actual.ip - ip > 15) {
        wrong += " the branch is not recorded";
      }
      if (!wrong.empty()) FAIL(fmt::format("after {} at {:#x}:{}", disassemble(code_at(ip), ip), ip, wrong));
    }
    REQUIRE(branches.empty());
    return predictions.size();
  }

  static int read(void* self, void* to, U32 size, U64 address) {
    return static_cast<Comparison*>(self)->process->read(to, size, address) ? 1 : 0;
  }

  std::optional<SteppedProcess> process;
  /// One for all programs, which lie at the same addresses, as on a CPU that they share.
  OwnedInterpreter interpreter{new_interpreter(read, this)};
  std::map<std::string, std::size_t> ends;
};

TEST_CASE_METHOD(Comparison, "a trace is a prefix of what the program then does") {
  process.emplace(std::vector<std::string>{"true"}, "");
  SKIP_UNLESS(process->step(), Privilege, "ptrace is not permitted");
  Random random(Catch::rngSeed());
  std::size_t all_steps = 0;
  for (const auto& [command, environment_variable] : programs()) {
    CAPTURE(command, environment_variable);
    process.reset();
    std::size_t steps = 0;
    std::size_t traces = 0;
    for (; steps < kStepsPerProgram * effort(); ++traces) {
      // Traces that end at once would prove nothing.
      REQUIRE(traces * 50 < kStepsPerProgram * effort());
      const std::chrono::microseconds pause(random.below(random.among({300, 3000, 10000})));
      if (!process || !process->run_for(pause)) {
        process.emplace(command, environment_variable);
        REQUIRE(process->step());
      }
      steps += compare_trace();
    }
    all_steps += steps;
  }
  fmt::print("{} instructions compared; traces ended by {}\n", all_steps, ends);
}

}  // namespace
}  // namespace cfgprof::test
