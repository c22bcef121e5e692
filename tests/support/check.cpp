#include "support/check.h"

#include <cstdlib>

#include "base/process/subprocess.h"

namespace cfgprof::test {

std::string output_of(const std::vector<std::string>& command) {
  const ProgramOutput output = must(run_program(command, {}, std::chrono::minutes(10)));
  if (output.status != 0) FAIL(command.front() << " failed: " << output.err);
  return output.out;
}

void note_skip(Lack lack, std::string_view reason) {
  if (lack != Lack::Hardware && std::getenv("CI") != nullptr) FAIL("CI may not skip this test: " << reason);
  fmt::print("SKIPPED {}: {}\n", Catch::getResultCapture().getCurrentTestName(), reason);
}

}  // namespace cfgprof::test
