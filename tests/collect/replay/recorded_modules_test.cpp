#include "collect/replay/recorded_modules.h"

#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("recorded files with one path and inode are told apart by their generations") {
  RecordedModules modules;
  const auto module_of = [&](std::uint64_t generation) {
    return modules.module_of(Mapping::of({.file = {.inode = 257, .generation = generation}, .path = "/app"}));
  };
  const ModuleIndex from_proc = module_of(0);
  CHECK(module_of(5) == from_proc);
  CHECK_FALSE(modules.identified({}).front().shares_path);

  const ModuleIndex other = module_of(9);
  CHECK(other != from_proc);
  CHECK(module_of(9) == other);
  CHECK(module_of(5) == from_proc);
  CHECK(modules.identified({}).front().shares_path);
}

}  // namespace
}  // namespace cfgprof::test
