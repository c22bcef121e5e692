#include "stepped_process.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <thread>

#include "xsave_area.h"

namespace cfgprof::test {
namespace {

user_regs_struct general_registers(pid_t pid) {
  user_regs_struct registers{};
  ::ptrace(PTRACE_GETREGS, pid, nullptr, &registers);
  return registers;
}

std::vector<std::pair<U64, U64>> kernel_data_of(pid_t pid) {
  std::vector<std::pair<U64, U64>> ranges;
  std::ifstream maps("/proc/" + std::to_string(pid) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("[vvar") == std::string::npos) continue;
    ranges.emplace_back(std::stoull(line, nullptr, 16), std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
  }
  return ranges;
}

}  // namespace

SteppedProcess::SteppedProcess(std::vector<std::string> command, std::string environment_variable) : pid_(::fork()) {
  if (pid_ == 0) {
    std::vector<char*> words(command.size() + 1);
    for (std::size_t n = 0; n < command.size(); ++n) words[n] = command[n].data();
    if (!environment_variable.empty()) ::putenv(environment_variable.data());
    ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
    ::personality(ADDR_NO_RANDOMIZE);
    if (::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) ::execvp(words[0], words.data());
    ::_exit(1);
  }
  ended_ = pid_ < 0;
  if (!ended_ && await_stop()) ::ptrace(PTRACE_SETOPTIONS, pid_, nullptr, PTRACE_O_EXITKILL);
  kernel_data_ = kernel_data_of(pid_);
}

SteppedProcess::~SteppedProcess() {
  if (ended_) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool SteppedProcess::run_for(std::chrono::microseconds time) {
  while (!ended_) {
    ::ptrace(PTRACE_CONT, pid_, nullptr, nullptr);
    std::this_thread::sleep_for(time);
    ::kill(pid_, SIGSTOP);
    const bool is_in_user_mode = await_stop() && static_cast<S64>(general_registers(pid_).orig_rax) < 0;
    if (is_in_user_mode) return true;
  }
  return false;
}

bool SteppedProcess::step() {
  return !ended_ && ::ptrace(PTRACE_SINGLESTEP, pid_, nullptr, nullptr) == 0 && await_stop();
}

Registers SteppedProcess::registers() const {
  const user_regs_struct r = general_registers(pid_);
  Registers registers{.ip = r.rip,
                      .rflags = r.eflags,
                      .fs_base = r.fs_base,
                      .general = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9, r.r10, r.r11,
                                  r.r12, r.r13, r.r14, r.r15}};
  std::array<U8, 4096> area{};
  iovec span{area.data(), area.size()};
  ::ptrace(PTRACE_GETREGSET, pid_, NT_X86_XSTATE, &span);
  read_xsave_area(area.data(), registers);
  return registers;
}

bool SteppedProcess::read(void* to, U32 size, U64 address) const {
  for (const auto& [start, end] : kernel_data_) {
    if (start <= address && address < end) return false;
  }
  const iovec ours{to, size};
  const iovec theirs{reinterpret_cast<void*>(address), size};
  return ::process_vm_readv(pid_, &ours, 1, &theirs, 1, 0) == size;
}

bool SteppedProcess::await_stop() {
  int status = 0;
  ended_ = ::waitpid(pid_, &status, 0) != pid_ || !WIFSTOPPED(status);
  return !ended_;
}

}  // namespace cfgprof::test
