#include "emulated_process.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/files/file.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

constexpr U64 kMemoryEnd = 1 << 30;
constexpr U64 kAlignment = 64 << 10;

/// AArch64's numbers.
enum SystemCall : std::uint16_t {
  kControlFile = 25,
  kOpen = 56,
  kClose = 57,
  kPipe = 59,
  kSeek = 62,
  kRead = 63,
  kWrite = 64,
  kReadAt = 67,
  kDescribeAt = 79,
  kDescribe = 80,
  kExit = 94,
  kClock = 113,
  kSignalAction = 134,
  kSignalMask = 135,
  kUserId = 174,
  kEffectiveGroupId = 177,
  kUnmap = 215,
  kMap = 222,
  kProtect = 226,
};

S64 or_error(S64 result) { return result < 0 ? -errno : result; }

}  // namespace

EmulatedProcess::EmulatedProcess(int model, U64 features, const std::vector<std::string>& command)
    : emulator_(model, kMemoryEnd) {
  std::vector<U64> auxiliary{AT_HWCAP, features, AT_PAGESZ, 4096, AT_RANDOM, push("sixteen bytes...")};
  entry_ = load(command.front(), auxiliary);
  std::vector<U64> words{command.size()};
  for (const std::string& word : command) words.push_back(push({word.c_str(), word.size() + 1}));
  words.insert(words.end(), {0, 0});  // the ends of the arguments and of the environment
  words.insert(words.end(), auxiliary.begin(), auxiliary.end());
  words.insert(words.end(), {AT_NULL, 0});
  emulator_.set(UC_ARM64_REG_SP, push({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(U64)}));
}

EmulatedProcess::~EmulatedProcess() {
  for (const int file : files_) ::close(file);
}

U64 EmulatedProcess::push(std::string_view bytes) {
  stack_ = (stack_ - bytes.size()) / 16 * 16;
  std::memcpy(emulator_.at(stack_), bytes.data(), bytes.size());
  return stack_;
}

U64 EmulatedProcess::load(const std::string& path, std::vector<U64>& auxiliary) {
  const std::string file = must(read_file(path));
  Elf64_Ehdr header;
  std::memcpy(&header, file.data(), sizeof header);
  const U64 base = map(0, file.size() + (4 * kAlignment), 0, -1, 0);
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment;
    std::memcpy(&segment, &file.at(header.e_phoff + (i * sizeof segment)), sizeof segment);
    if (segment.p_type == PT_LOAD)
      std::memcpy(emulator_.at(base + segment.p_vaddr), &file.at(segment.p_offset), segment.p_filesz);
  }
  auxiliary.insert(auxiliary.end(),
                   {AT_PHDR, base + header.e_phoff, AT_PHNUM, header.e_phnum, AT_ENTRY, base + header.e_entry});
  return base + header.e_entry;
}

U64 EmulatedProcess::map(U64 address, U64 size, U64 flags, int file, U64 offset) {
  if ((flags & MAP_FIXED) != 0) {
    std::memset(emulator_.at(address), 0, size);
  } else {
    if (size > kMemoryEnd - kAlignment - unused_) return -ENOMEM;
    address = unused_;
    unused_ += (size + kAlignment) / kAlignment * kAlignment;
  }
  if (file >= 0 && ::pread(file, emulator_.at(address), size, static_cast<off_t>(offset)) < 0) return -errno;
  return address;
}

S64 EmulatedProcess::describe_file(int folder, const char* path, int flags, U64 to) const {
  struct stat status{};
  if (::fstatat(folder, path, &status, flags) != 0) return -errno;
  const std::array<U64, 16> words{
      status.st_dev, status.st_ino, status.st_mode | 1ULL << 32, 0, 0, 0, static_cast<U64>(status.st_size), 4096};
  std::memcpy(emulator_.at(to), words.data(), sizeof words);
  return 0;
}

S64 EmulatedProcess::system_call(U64 number, std::span<const U64> arguments) {
  const auto file = static_cast<int>(arguments[0]);
  const auto text = [&] { return reinterpret_cast<const char*>(emulator_.at(arguments[1])); };
  switch (number) {
    case kOpen:
      if ((arguments[2] & O_ACCMODE) != O_RDONLY) return -EROFS;
      return or_error(files_.emplace_back(::openat(file, text(), O_RDONLY | O_CLOEXEC)));
    case kRead:
      return file == STDIN_FILENO ? 0 : or_error(::read(file, emulator_.at(arguments[1]), arguments[2]));
    case kReadAt:
      return or_error(::pread(file, emulator_.at(arguments[1]), arguments[2], static_cast<off_t>(arguments[3])));
    case kSeek:
      return file <= STDERR_FILENO
                 ? -ESPIPE
                 : or_error(::lseek(file, static_cast<off_t>(arguments[1]), static_cast<int>(arguments[2])));
    case kWrite:
      return static_cast<S64>(arguments[2]);
    case kDescribeAt:
      return describe_file(file, text(), static_cast<int>(arguments[3]), arguments[2]);
    case kDescribe:
      return describe_file(file, "", AT_EMPTY_PATH, arguments[1]);
    case kMap:
      return static_cast<S64>(
          map(arguments[0], arguments[1], arguments[3], static_cast<int>(arguments[4]), arguments[5]));
    case kExit:
      status_ = file;
      return uc_emu_stop(emulator_.engine());
    case kControlFile:
    case kPipe:
    case kClose:
    case kClock:
    case kSignalAction:
    case kSignalMask:
    case kUnmap:
    case kProtect:
      return 0;
    default:
      return number >= kUserId && number <= kEffectiveGroupId ? 0 : -ENOSYS;
  }
}

int EmulatedProcess::run(std::function<bool(U64, U32)> on_block) {
  on_block_ = std::move(on_block);
  const uc_cb_hookcode_t at_block = [](uc_engine* engine, std::uint64_t start, std::uint32_t bytes, void* self) {
    if (!static_cast<EmulatedProcess*>(self)->on_block_(start, bytes)) uc_emu_stop(engine);
  };
  const uc_cb_hookintr_t at_exception = [](uc_engine* engine, std::uint32_t kind, void* context) {
    constexpr std::uint32_t kSystemCall = 2;
    auto* self = static_cast<EmulatedProcess*>(context);
    if (kind != kSystemCall) {
      self->status_ = -1;
      uc_emu_stop(engine);
      return;
    }
    const ArmRegisters registers = self->emulator_.registers(false);
    self->emulator_.set(UC_ARM64_REG_X0, self->system_call(registers.general[8], registers.general));
  };
  uc_hook hook = 0;
  uc_hook_add(emulator_.engine(), &hook, UC_HOOK_BLOCK, reinterpret_cast<void*>(at_block), this, 1, 0);
  uc_hook_add(emulator_.engine(), &hook, UC_HOOK_INTR, reinterpret_cast<void*>(at_exception), this, 1, 0);
  return uc_emu_start(emulator_.engine(), entry_, 0, 0, 0) == UC_ERR_OK ? status_ : -1;
}

}  // namespace cfgprof::test
