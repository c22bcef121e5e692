#define CATCH_CONFIG_RUNNER
#include <cstdlib>

#include "support/catch.h"

int main(int argc, char** argv) {
  // Property tests are seeded, so that a failure repeats. Set RC_PARAMS to explore further.
  ::setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  return Catch::Session().run(argc, argv);
}
