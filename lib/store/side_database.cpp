#include "store/side_database.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <random>
#include <system_error>

#include "store/merge.h"
#include "store/schema.h"
#include "store/side_files.h"

namespace cfgprof {
namespace {

std::string side_path_of(std::string_view database, std::string_view run) {
  if (database.ends_with(".db")) database.remove_suffix(3);
  return fmt::format("{}.unmerged-{}.db", database, run.substr(0, 8));
}

std::string as_shell_word(const std::string& path) {
  const std::string word = path.starts_with('-') ? "./" + path : path;
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 || std::string_view("./_-").find(static_cast<char>(each)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char each : word) quoted += each == '\'' ? "'\\''" : std::string(1, each);
  return quoted + '\'';
}

}  // namespace

bool is_side_database(const std::string& path, const std::string& database, std::string_view run) {
  std::error_code missing;
  return std::filesystem::equivalent(path, side_path_of(database, run), missing);
}

SideDatabase::SideDatabase(std::string database, std::string_view run)
    : database_(std::move(database)), path_(side_path_of(database_, run)) {}

SideDatabase::~SideDatabase() {
  writer_.reset();
  if (exists_) remove_if_unused(path_);
}

Result<SqliteWriter*> SideDatabase::writer() {
  if (!writer_) {
    Result<SqliteWriter> opened = SqliteWriter::open(path_);
    if (!opened) {
      remove_if_unused(path_);
      return Failure(opened.error());
    }
    writer_.emplace(std::move(*opened));
    exists_ = true;
  }
  return &*writer_;
}

Result<> SideDatabase::merge_back() {
  if (!exists_) return {};
  writer_.reset();
  RETURN_IF_ERROR(merge_databases(database_, {&path_, 1}));
  remove_database_files(path_);
  exists_ = false;
  return {};
}

std::string SideDatabase::advice(bool was_locked) const {
  return fmt::format(
      "the database {} {}, so the recording is kept in {}. To add it, run:\n"
      "  cfgprof merge --db {} {}",
      database_, was_locked ? "stayed locked by another program" : "could not be opened", path_,
      as_shell_word(database_), as_shell_word(path_));
}

ReservedSideDatabase::ReservedSideDatabase(const std::string& database)
    : names_(database, fmt::format("{:08x}", std::random_device()())), file_(OutputFile::open(names_.path(), {})) {}

Result<> ReservedSideDatabase::fill(const std::function<Result<>(SqliteWriter&)>& write) {
  if (!file_) return Failure(file_.error());
  std::error_code error;
  const std::string draft = std::filesystem::temp_directory_path(error) / "unmerged.db";
  if (error) return fail_with_code(error.value(), "cannot keep the recording in a temporary folder");
  {
    ASSIGN_OR_RETURN(SqliteWriter store, SqliteWriter::open(draft));
    RETURN_IF_ERROR(write(store));
    RETURN_IF_ERROR(store.connection().script("PRAGMA journal_mode = DELETE"));  // all of it is then in the one file
  }
  ASSIGN_OR_RETURN(const FileDescriptor source, open_regular_file(draft));
  std::string piece(std::size_t{1} << 16, '\0');
  while (true) {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(source.get(), piece.data(), piece.size()));
    if (got < 0) return fail_errno("cannot read {}", draft);
    if (got == 0) return file_->commit({});
    RETURN_IF_ERROR(file_->write(std::string_view(piece).substr(0, got)));
  }
}

}  // namespace cfgprof
