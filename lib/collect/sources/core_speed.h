#pragma once

namespace cfgprof {

/// Measures the present speed of this machine's cores, which changes with their clock and the load on SMT siblings.
class CoreSpeed {
 public:
  CoreSpeed();

  /// Takes a few microseconds.
  void measure();
  /// The time of one simple instruction, among many that do not depend on each other.
  [[nodiscard]] double nanoseconds() const { return nanoseconds_; }

 private:
  double nanoseconds_ = 0;
  int measurements_ = 0;
};

}  // namespace cfgprof
