#pragma once

#include "random_state.h"
#include "real_cpu.h"
#include "support.h"

namespace cfgprof::test {

enum class Inputs { Known, PartlyUnknown };

enum class Verdict {
  Refused,      // the trace ended
  Absent,       // this CPU has no such instruction
  Faulted,      // in a way that the interpreter does not predict, such as a misaligned operand
  Known,        // they agree, and the interpreter knows all that the manual defines
  PartlyKnown,  // they agree as far as it knows
  Wrong,
};

/// Gives one instruction and one random state to the interpreter and to the CPU.
class FormTrial {
 public:
  explicit FormTrial(Random& random);
  FormTrial(const FormTrial&) = delete;
  FormTrial& operator=(const FormTrial&) = delete;
  ~FormTrial();

  Verdict run(Instruction instruction, Inputs inputs);
  /// What differed, after Verdict::Wrong.
  [[nodiscard]] const std::string& mismatch() const { return mismatch_; }

 private:
  void begin(const Registers& start, Inputs inputs);
  Verdict compare(const Registers& actual, U64 undefined_flags);

  Random& random_;
  RandomStates states_;
  RealCpu cpu_;
  U8* code_;  // a page; then one that cannot be touched, one of data, and another that cannot be touched
  std::span<U64> data_;
  OwnedInterpreter interpreter_;
  std::string mismatch_;
};

}  // namespace cfgprof::test
