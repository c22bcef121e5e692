#include "collect/process/process_root.h"

#include <sys/stat.h>

#include <filesystem>

#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

TEST_CASE("a path is followed within a root, and never out of it") {
  const TempDir folder;
  const std::string outside = folder.write("file", "outside");
  folder.write("root/file", "inside");
  folder.write("root/a/b/other", "other");
  const auto link = [&](const std::string& name, const std::string& target) {
    std::filesystem::create_symlink(target, folder / ("root/" + name));
  };
  link("a/absolute", "/file");
  link("a/up", "../../file");
  link("deep", "a/b");
  link("out", outside);
  link("loop", "loop");
  REQUIRE(::mkfifo((folder / "root/pipe").c_str(), 0600) == 0);
  const auto text_at = [&](const std::string& path) {
    const FileDescriptor file = open_in_root(folder / "root", path);
    return file.is_open() ? must(read_file(path_of_descriptor(file))) : "none";
  };
  for (const char* path : {"/file", "/../file", "//a/./../file", "/a/absolute", "/a/up", "/deep/../up"}) {
    CHECK(text_at(path) == "inside");
  }
  CHECK(text_at("/deep/other") == "other");
  for (const char* path : {"/out", "/loop", "/pipe", "/a", "/missing", "/file/below"}) CHECK(text_at(path) == "none");
}

}  // namespace
}  // namespace cfgprof::test
