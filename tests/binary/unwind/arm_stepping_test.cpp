// Steps through Arm programs in Unicorn, and compares the unwound stack at each instruction with the calls so far.

#include <unicorn/unicorn.h>

#include <sstream>

#include "binary/unwind/stack_walk.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

ElfAddress address_of_symbol(const std::string& program, const std::string& name) {
  const std::string symbols = "\n" + output_of({"aarch64-linux-gnu-nm", "--portability", program});
  std::istringstream row(symbols.substr(symbols.find("\n" + name + " ") + name.size() + 2));
  char type = 0;
  std::uint64_t address = 0;
  row >> type >> std::hex >> address;
  return ElfAddress{address};
}

class SteppedProgram {
 public:
  explicit SteppedProgram(const std::string& path)
      : image_(must(ElfImage::open(path))), rules_(must(FrameRules::open(must(ElfImage::open(path))))) {
    REQUIRE(uc_open(UC_ARCH_ARM64, UC_MODE_ARM, &engine_) == UC_ERR_OK);
    REQUIRE(uc_mem_map_ptr(engine_, 0, memory_.size(), UC_PROT_ALL, memory_.data()) == UC_ERR_OK);
    for (const LoadSegment& segment : image_.segments())
      std::ranges::copy(image_.bytes_from(segment.address), &memory_.at(raw(segment.address)));
    constexpr std::uint64_t kAllowsVectors = 0x300000;
    set(UC_ARM64_REG_CPACR_EL1, kAllowsVectors);
    set(UC_ARM64_REG_SP, kStackTop - 64);
    set(UC_ARM64_REG_X28, kStackTop);  // Go's record of the goroutine, whose zeros set no limit to the stack
  }
  SteppedProgram(const SteppedProgram&) = delete;
  SteppedProgram& operator=(const SteppedProgram&) = delete;
  ~SteppedProgram() { uc_close(engine_); }

  /// Runs a function as if `outermost` had called it. Returns the most callers that an instruction had.
  std::size_t check_every_stack(ElfAddress function, ElfAddress outermost) {
    std::vector<RuntimeAddress> callers{RuntimeAddress{raw(outermost) + 3}};
    std::size_t deepest = 0;
    set(UC_ARM64_REG_X30, raw(outermost) + 4);
    set(UC_ARM64_REG_PC, raw(function));
    while (!callers.empty()) {
      const ElfAddress at{get(UC_ARM64_REG_PC)};
      const ByteView code = image_.bytes_from(at, 4);
      CAPTURE(fmt::format("{:x}: {}", raw(at), isa_.disassemble(code, at)));
      const UnwoundStack stack = unwound();
      REQUIRE(stack.callers == callers);
      REQUIRE(stack.end == StackEnd::Whole);
      deepest = std::max(deepest, callers.size());

      REQUIRE(uc_emu_start(engine_, raw(at), 0, 0, 1) == UC_ERR_OK);
      const DecodedInstruction done = isa_.decode(code, at);
      if (done.is_call()) callers.insert(callers.begin(), RuntimeAddress{raw(done.end()) - 1});
      if (done.kind() == InstructionKind::Return) callers.erase(callers.begin());
    }
    return deepest;
  }

 private:
  static constexpr std::uint64_t kStackTop = 15 << 20;

  [[nodiscard]] std::uint64_t get(int which) const {
    std::uint64_t value = 0;
    uc_reg_read(engine_, which, &value);
    return value;
  }
  void set(int which, std::uint64_t value) { uc_reg_write(engine_, which, &value); }

  [[nodiscard]] UnwoundStack unwound() const {
    const std::uint64_t pointer = get(UC_ARM64_REG_SP);
    ThreadState thread{.stack = ByteView(memory_).subspan(pointer, kStackTop - pointer)};
    std::size_t number = 0;
    for (int which = UC_ARM64_REG_X0; which <= UC_ARM64_REG_X28; ++which) thread.registers.set(number++, get(which));
    for (const int which : {UC_ARM64_REG_X29, UC_ARM64_REG_X30, UC_ARM64_REG_SP, UC_ARM64_REG_PC})
      thread.registers.set(number++, get(which));
    return walk_stack(thread, isa_.traits().frame_registers, [&](RuntimeAddress address) {
      const std::optional<FileOffset> offset = to_file_offset(image_.segments(), ElfAddress{raw(address)});
      return offset ? std::optional(PlaceInFile{rules_.get(), *offset}) : std::nullopt;
    });
  }

  const Isa& isa_ = *find_isa(Architecture::AArch64);
  ElfImage image_;
  std::unique_ptr<FrameRules> rules_;
  std::vector<std::uint8_t> memory_ = std::vector<std::uint8_t>(16 << 20);
  uc_engine* engine_ = nullptr;
};

TEST_CASE("on Arm, every instruction of a Go program has its whole stack") {
  const TempDir folder;
  const std::string program = folder / "frames";
  output_of({"env", "--chdir", source_path("tests/binary/unwind/programs/go"), "GOARCH=arm64", "go", "build",
             "-buildvcs=false", "-o", program});
  CHECK(SteppedProgram(program).check_every_stack(address_of_symbol(program, "main.outer"),
                                                  address_of_symbol(program, "runtime.goexit.abi0")) == 6);
}

TEST_CASE("on Arm, every instruction of a C program has its whole stack") {
  const std::string option = GENERATE("-O0", "-fomit-frame-pointer", "-mbranch-protection=standard");
  CAPTURE(option);
  const TempDir folder;
  const std::string program = folder / "frames";
  output_of({"aarch64-linux-gnu-gcc", "-O2", option, "-static", "-o", program,
             source_path("tests/binary/unwind/programs/frames.c")});
  CHECK(SteppedProgram(program).check_every_stack(address_of_symbol(program, "outer"),
                                                  address_of_symbol(program, "_start") + 8) == 6);
}

}  // namespace
}  // namespace cfgprof::test
