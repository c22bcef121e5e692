#include "storage/sqlite/upkeep/side_database.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <random>
#include <system_error>
#include <vector>

#include "base/files/private_file.h"
#include "base/log.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/side_files.h"
#include "storage/sqlite/upkeep/merge.h"

namespace cfgprof {
namespace {

constexpr std::string_view kUnmergedMark = ".unmerged-";

/// The side databases of different databases never have the same name, not even those of `a` and `a.db`.
std::string side_path_of(std::string_view database, std::string_view run) {
  const std::string_view ending = database.ends_with(".db") ? ".db" : "";
  database.remove_suffix(ending.size());
  return fmt::format("{}{}{}{}", database, kUnmergedMark, run.substr(0, 8), ending);
}

std::vector<std::string> side_databases_of(const std::string& database) {
  const std::filesystem::path path = database;
  std::vector<std::string> found;
  std::error_code error;
  std::filesystem::directory_iterator entry(path.has_parent_path() ? path.parent_path() : ".", error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    const std::string name = entry->path().filename();
    const std::size_t mark = name.rfind(kUnmergedMark);
    if (mark == std::string::npos) continue;
    const std::string rest = name.substr(mark + kUnmergedMark.size());
    const std::string run = rest.substr(0, rest.find_first_of(".-"));
    if (name == side_path_of(path.filename().string(), run)) found.push_back(side_path_of(database, run));
  }
  return found;
}

/// Locks the first byte, which SQLite never does, until `file` is closed. False if another has locked it.
bool lock_as_in_use(const FileDescriptor& file) {
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
  return ::fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

std::string as_shell_word(const std::string& path) {
  std::string word = path.starts_with('-') ? "./" + path : path;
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
  if (!in_use_.is_open()) {
    RETURN_IF_ERROR(create_private_file(path_));
    ASSIGN_OR_RETURN(FileDescriptor file, open_file(path_, O_RDWR));
    if (!lock_as_in_use(file)) return fail_errno("cannot lock {}", path_);
    in_use_ = std::move(file);
  }
  if (!writer_) {
    Result<SqliteWriter> opened = SqliteWriter::open(path_);
    if (!opened) {
      remove_if_unused(path_);
      if (!exists_) in_use_.close();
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
  in_use_.close();
  exists_ = false;
  return {};
}

void SideDatabase::merge_orphans() const {
  struct stat database{};
  if (::stat(database_.c_str(), &database) != 0) return;
  for (const std::string& path : side_databases_of(database_)) {
    if (path == path_) continue;
    const Result<FileDescriptor> file = open_file(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    struct stat side{};
    // An empty file has just been created, and its run is about to lock it.
    if (!file || ::fstat(file->get(), &side) != 0 || !S_ISREG(side.st_mode) || side.st_size == 0) continue;
    if (side.st_uid != ::geteuid() && side.st_uid != database.st_uid) continue;
    // Another run may have merged and deleted it just now.
    if (!lock_as_in_use(*file) || ::fstat(file->get(), &side) != 0 || side.st_nlink != 1) continue;
    if (const Result<Merged> merged = merge_databases(database_, {&path, 1}); !merged) {
      log_warning("{}, which an earlier run has left, cannot be added: {}", path, merged.error().message);
      continue;
    }
    remove_database_files(path);
    log_note("added {}, which an earlier run has left", path);
  }
}

std::string SideDatabase::advice(bool was_locked) const {
  return fmt::format(
      "the database {} {}, so the recording is kept in {}. The next `record` or cfgprofd adds it; to do so now, run:\n"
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
