#include "cli/options/output_options.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/files/file.h"
#include "base/files/file_place.h"
#include "base/files/path.h"
#include "graph/infrequent.h"
#include "options/values.h"
#include "output/formats/own_outputs.h"

namespace cfgprof {
namespace {

constexpr std::string_view kSqliteMagic = "SQLite format 3";

/// A kind of file that cfgprof reads, recognised by its first bytes.
struct InputKind {
  std::string_view magic;
  std::string_view what;
  std::string_view remedy;
};

/// Users can mistake `-o` for the option that reads such a file, and a recording cannot be made again.
constexpr std::array<InputKind, 3> kInputKinds{{{kSqliteMagic, "a database", "to read it, use --db"},
                                                {ELFMAG, "an ELF file", "give the output another name"},
                                                {"PERFILE2", "a recording of perf", "give the output another name"}}};

constexpr std::array<std::string_view, 11> kPictureExtensions{"png", "pdf", "jpg",  "jpeg", "gif", "webp",
                                                              "bmp", "tif", "tiff", "ps",   "eps"};

Result<std::string> first_bytes_of(const std::string& path, std::size_t count) {
  ASSIGN_OR_RETURN(const FileDescriptor file, open_regular_file(path));
  std::string start(count, '\0');
  const ssize_t got = ::read(file.get(), start.data(), start.size());
  if (got < 0) return fail_errno("cannot read {}", path);
  start.resize(got);
  return start;
}

bool starts_with_magic(const std::string& path, std::string_view magic) {
  return first_bytes_of(path, magic.size()).value_or("") == magic;
}

bool is_side_file_of_database(const std::string& path) {
  return (path.ends_with(kWalSuffix) || path.ends_with(kWalIndexSuffix)) &&
         starts_with_magic(path.substr(0, path.rfind('-')), kSqliteMagic);
}

/// Refuses to overwrite a file that cfgprof reads, and refuses an extension whose format cfgprof does not write.
Result<std::string> parse_output_path(const std::string& path) {
  for (const InputKind& input : kInputKinds) {
    if (starts_with_magic(path, input.magic)) {
      return fail("{} is {}, and would be overwritten; {}", path, input.what, input.remedy);
    }
  }
  if (is_side_file_of_database(path)) return fail("{} is part of a database; give the output another name", path);
  if (const std::string extension = extension_of(path); std::ranges::count(kPictureExtensions, extension) != 0) {
    return fail(
        "cfgprof writes no .{0} files; draw a flame graph as .svg or .html, and any other graph also with `--format "
        "dot | dot -T{0} -o {1}`",
        extension, path);
  }
  return parse_text(path);
}

}  // namespace

std::string extension_of(const std::string& path) {
  const std::size_t mark = path.find_last_of("./");
  return mark == std::string::npos || path[mark] == '/' ? "" : tidied(path.substr(mark + 1));
}

void add_table_format_option(Command& command, TableFormat& format) {
  const Choices<TableFormat> formats{{"text", TableFormat::Text}, {"json", TableFormat::Json}};
  command.option({"--format", formats.words(), "The output format [text]"}, format, formats);
}

void add_output_option(Command& command, OutputChoice& choice) {
  command.option({"-o,--output", "FILE", "Write to this file instead of standard output"}, choice.path,
                 parse_output_path);
  command.flag("--force", "Let -o replace a file that is not an output of cfgprof", choice.force);
}

void add_infrequent_option(Command& command, double& share) {
  share = kDefaultInfrequentShare;
  command.option(
      {"--infrequent", "PERCENT", "Call the coldest blocks infrequent, up to this share of a function's counts [1]"},
      share, parse_percent);
}

Result<> check_replacement(const OutputChoice& choice) {
  if (choice.force || choice.is_standard_output()) return {};
  const std::string& path = choice.path;
  struct stat existing{};
  if (::stat(path.c_str(), &existing) != 0) return {};
  if (S_ISBLK(existing.st_mode)) return wrong_usage(path + " is a disk; to write over what it holds, add --force");
  const Result<FilePlace> place = find_place(path);
  if (!S_ISREG(existing.st_mode) || !place || place->names_descriptor) return {};  // a pipe, a device or a descriptor
  const Result<std::string> start = first_bytes_of(path, kRecognisedBytes);
  if (start ? start->empty() || begins_as_own_output(*start) : existing.st_size == 0) return {};
  return wrong_usage(fmt::format("{} exists, and {}; give the output another name, or replace it with --force", path,
                                 start ? "is not an output of cfgprof" : "cannot be read to tell what it is"));
}

}  // namespace cfgprof
