#pragma once

namespace cfgprof {

/// How quick this machine's cores are at present. It changes with their clock, and with what their twins run.
class CoreSpeed {
 public:
  CoreSpeed();

  /// Takes a few microseconds.
  void measure();
  /// For one simple instruction among many that do not wait for each other.
  [[nodiscard]] double nanoseconds() const { return nanoseconds_; }

 private:
  double nanoseconds_ = 0;
  int measurements_ = 0;
};

}  // namespace cfgprof
