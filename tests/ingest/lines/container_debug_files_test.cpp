#include "ingest/lines/container_debug_files.h"

#include <fcntl.h>

#include <csignal>

#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

TEST_CASE("debug files are looked for only in a root that holds the binary") {
  const TempDir folder;
  MappedFile binary;
  binary.path = "/app/server";
  binary.file = must(open_regular_file(folder.write("container/app/server", "code")));
  for (const char* file : {"container/app/server.debug", "host/app/server", "host/app/server.debug"})
    folder.write(file, "other");
  binary.roots = {folder / "container", folder / "host"};
  CHECK(open_container_debug_files(binary, {}).size() == 1);
  binary.roots = {folder / "ended", folder / "host"};
  CHECK(open_container_debug_files(binary, {}).empty());
}

TEST_CASE("a file's owner cannot hold its opening up with a lease") {
  const TempDir folder;
  const std::string path = folder.write("leased", "text");
  const FileDescriptor held = must(open_file(path, O_RDWR));
  REQUIRE(::fcntl(held.get(), F_SETSIG, SIGURG) == 0);  // which is ignored
  REQUIRE(::fcntl(held.get(), F_SETLEASE, F_WRLCK) == 0);
  CHECK_FALSE(open_regular_file(path));
}

}  // namespace
}  // namespace cfgprof::test
