#include "base/process/signal_watch.h"

#include <sys/signalfd.h>
#include <unistd.h>

namespace cfgprof {

SignalWatch::SignalWatch(const std::vector<int>& numbers) {
  sigset_t watched;
  ::sigemptyset(&watched);
  for (const int number : numbers) ::sigaddset(&watched, number);
  ::pthread_sigmask(SIG_BLOCK, &watched, &earlier_mask_);
  descriptor_ = FileDescriptor(::signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK));
}

SignalWatch::~SignalWatch() {
  while (next()) {
  }
  ::pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

std::optional<SignalWatch::Signal> SignalWatch::next() {
  signalfd_siginfo info{};
  if (::read(descriptor_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  const auto number = static_cast<int>(info.ssi_signo);
  return Signal{number, info.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT)};
}

}  // namespace cfgprof
