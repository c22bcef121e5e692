#include "support/check.h"

#include <cstdlib>

namespace cfgprof::test {

void note_skip(Lack lack, std::string_view reason) {
  if (lack != Lack::Hardware && std::getenv("CI") != nullptr) FAIL("CI may not skip this test: " << reason);
  fmt::print("SKIPPED {}: {}\n", Catch::getResultCapture().getCurrentTestName(), reason);
}

}  // namespace cfgprof::test
