#include "store/side_database.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "store/merge.h"
#include "store/schema.h"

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
  for (const char* ending : {"", "-wal", "-shm"}) ::unlink((path_ + ending).c_str());
  exists_ = false;
  return {};
}

std::string SideDatabase::advice() const {
  return fmt::format(
      "the database {} stayed locked by another program, so the recording is kept in {}. To add it, run:\n"
      "  cfgprof merge --db {} {}",
      database_, path_, as_shell_word(database_), as_shell_word(path_));
}

}  // namespace cfgprof
