#include "base/files/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/files/audience.h"
#include "base/files/deferred_step.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

TEST_CASE("an output file replaces the old one only when it is committed") {
  const TempDir folder;
  const std::string path = folder.write("out", "old");
  const bool commit = GENERATE(false, true);
  {
    OutputFile file = must(OutputFile::open(path, {}));
    must(file.write(std::string(1 << 17, 'n')));
    CHECK(must(read_file(path)) == "old");
    if (commit) must(file.commit({}));
  }
  CHECK(must(read_file(path)).size() == (commit ? 1 << 17 : 3));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a file's audience is what its mode and its folder's both allow") {
  const TempDir folder;
  const std::string path = folder.write("inner/file", "");
  const Audience group{Audience::Kind::Group, ::getegid()};
  const auto [folder_mode, file_mode, expected] = GENERATE_COPY(table<mode_t, mode_t, Audience>({
      {0755, 0644, Audience::everybody()},
      {0711, 0644, Audience::everybody()},
      {0750, 0644, group},
      {0755, 0640, group},
      {0755, 0604, Audience()},
      {0755, 0600, Audience()},
      {0744, 0644, Audience()},
  }));
  REQUIRE(::chmod((folder / "inner").c_str(), folder_mode) == 0);
  REQUIRE(::chmod(path.c_str(), file_mode) == 0);
  CAPTURE(folder_mode, file_mode);
  CHECK(audience_of_path(path) == (expected & audience_of_path(folder.path())));
  CHECK(audience_of_path(folder / "absent") == Audience());
  CHECK((group & Audience{Audience::Kind::Group, group.group + 1}) == Audience());
}

TEST_CASE("a deferred step is taken once, with the choice, and its error comes back") {
  DeferredStep step =
      must(DeferredStep::prepare([](std::uint8_t choice) -> Result<> { return fail("got {}", choice); }));
  CHECK(error_of(step.take(7)) == "got 7");
  CHECK(step.take(8).has_value());
}

}  // namespace
}  // namespace cfgprof::test
