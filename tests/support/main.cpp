#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#include <cstdlib>

int main(int argc, char** argv) {
  // Property tests are seeded, so that a failure repeats. Set RC_PARAMS to explore further.
  ::setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  return Catch::Session().run(argc, argv);
}
