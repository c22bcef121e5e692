#include "output_path.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/file.h"
#include "common/values.h"

namespace cfgprof {
namespace {

constexpr std::string_view kSqliteMagic = "SQLite format 3";

struct Input {
  std::string_view magic;
  std::string_view what;
  std::string_view remedy;
};

/// `-o` is easily typed for the option that reads one, and a recording cannot be made again.
constexpr std::array<Input, 3> kInputs{{{kSqliteMagic, "a database", "to read it, use --db"},
                                        {ELFMAG, "an ELF file", "give the output another name"},
                                        {"PERFILE2", "a recording of perf", "give the output another name"}}};

constexpr std::array<std::string_view, 11> kPictureEndings{"png", "pdf", "jpg",  "jpeg", "gif", "webp",
                                                           "bmp", "tif", "tiff", "ps",   "eps"};

bool starts_with_magic(const std::string& path, std::string_view magic) {
  std::string start(magic.size(), '\0');
  const Result<FileDescriptor> file = open_regular_file(path);
  return file && ::read(file->get(), start.data(), start.size()) > 0 && start == magic;
}

bool is_side_file_of_database(const std::string& path) {
  return (path.ends_with("-wal") || path.ends_with("-shm")) &&
         starts_with_magic(path.substr(0, path.rfind('-')), kSqliteMagic);
}

}  // namespace

std::string ending_of(const std::string& path) {
  const std::size_t mark = path.find_last_of("./");
  return mark == std::string::npos || path[mark] == '/' ? "" : tidied(path.substr(mark + 1));
}

Result<std::string> parse_output_path(const std::string& path) {
  for (const Input& input : kInputs) {
    if (starts_with_magic(path, input.magic)) {
      return fail("{} is {}, and would be overwritten; {}", path, input.what, input.remedy);
    }
  }
  if (is_side_file_of_database(path)) return fail("{} is part of a database; give the output another name", path);
  if (const std::string ending = ending_of(path); std::ranges::count(kPictureEndings, ending) != 0) {
    return fail(
        "cfgprof writes no .{0} files; draw a graph as .svg or .html, or with `--format dot | dot -T{0} -o {1}`",
        ending, path);
  }
  return parse_text(path);
}

}  // namespace cfgprof
