#include "emulator.h"

#include <sys/mman.h>

#include <cstring>

#include "support/catch.h"

namespace cfgprof::test {
namespace {

int unicorn_number_of(int general) {
  if (general <= 28) return UC_ARM64_REG_X0 + general;
  return std::array{UC_ARM64_REG_X29, UC_ARM64_REG_X30, UC_ARM64_REG_SP}.at(general - 29);
}

}  // namespace

Emulator::Emulator(int model, U64 end)
    : memory_(static_cast<std::uint8_t*>(
          ::mmap(nullptr, end, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      end_(end),
      interpreter_(nullptr, std::free) {
  REQUIRE(uc_open(UC_ARCH_ARM64, UC_MODE_ARM, &engine_) == UC_ERR_OK);
  REQUIRE(uc_ctl_set_cpu_model(engine_, model) == UC_ERR_OK);
  REQUIRE(uc_mem_map_ptr(engine_, kFirstAddress, end - kFirstAddress, UC_PROT_ALL, at(kFirstAddress)) == UC_ERR_OK);
  const auto read = [](void* context, void* to, U32 size, U64 address) {
    const auto* self = static_cast<const Emulator*>(context);
    if (address < kFirstAddress || address + size > self->end_) return 0;
    std::memcpy(to, self->at(address), size);
    return 1;
  };
  interpreter_.reset(new_arm_interpreter(read, this));

  constexpr U64 kAllowsVectors = 0x300000;
  set(UC_ARM64_REG_CPACR_EL1, kAllowsVectors);
  put_code(kFirstAddress, std::array{0xd53b00e0U});  // mrs x0, dczid_el0
  REQUIRE(run(kFirstAddress, 1));
  zeroing_ = get(UC_ARM64_REG_X0);
}

Emulator::~Emulator() {
  uc_close(engine_);
  ::munmap(memory_, end_);
}

U64 Emulator::get(int unicorn_register) const {
  U64 value = 0;
  uc_reg_read(engine_, unicorn_register, &value);
  return value;
}

void Emulator::set(int unicorn_register, U64 value) const { uc_reg_write(engine_, unicorn_register, &value); }

ArmRegisters Emulator::registers(bool with_vectors) const {
  ArmRegisters values{.ip = get(UC_ARM64_REG_PC), .flags = get(UC_ARM64_REG_NZCV) & 0xf0000000};
  for (int n = 0; n < 32; ++n) {
    values.general[n] = get(unicorn_number_of(n));
    if (with_vectors) uc_reg_read(engine_, UC_ARM64_REG_Q0 + n, values.vectors[n]);
  }
  return values;
}

void Emulator::set_registers(const ArmRegisters& values) const {
  set(UC_ARM64_REG_NZCV, values.flags);
  for (int n = 0; n < 32; ++n) {
    set(unicorn_number_of(n), values.general[n]);
    uc_reg_write(engine_, UC_ARM64_REG_Q0 + n, values.vectors[n]);
  }
}

void Emulator::put_code(U64 address, std::span<const U32> words) const {
  std::memcpy(at(address), words.data(), words.size_bytes());
  uc_ctl_remove_cache(engine_, address, address + words.size_bytes());
}

bool Emulator::run(U64 address, std::size_t instructions) const {
  const uc_err error = uc_emu_start(engine_, address, address + (instructions * sizeof(U32)), 0, instructions);
  return error == UC_ERR_OK || error == UC_ERR_FETCH_UNMAPPED;
}

void Emulator::begin_trace(const ArmRegisters& values) const {
  const Start start{
      .ip = values.ip, .pstate = values.flags, .thread_pointer = get(UC_ARM64_REG_TPIDR_EL0), .zeroing = zeroing_};
  begin_arm_trace(interpreter(), &start, values.general);
}

}  // namespace cfgprof::test
