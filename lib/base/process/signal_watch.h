#pragma once

#include <csignal>
#include <optional>
#include <vector>

#include "base/files/file.h"

namespace cfgprof {

/// Blocks some signals in the calling thread while it exists, and delivers them through a descriptor instead.
class SignalWatch {
 public:
  struct Signal {
    int number = 0;
    bool from_terminal = false;  // and so sent to the whole foreground job
  };

  explicit SignalWatch(const std::vector<int>& numbers);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  /// Discards the signals that are still pending.
  ~SignalWatch();

  /// The signalfd to poll. It is closed if it could not be created.
  [[nodiscard]] const FileDescriptor& descriptor() const { return descriptor_; }
  [[nodiscard]] const sigset_t& earlier_mask() const { return earlier_mask_; }
  /// The next pending signal, if any. Does not block.
  std::optional<Signal> next();

 private:
  sigset_t earlier_mask_{};
  FileDescriptor descriptor_;
};

}  // namespace cfgprof
