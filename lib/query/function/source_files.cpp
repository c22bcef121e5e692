#include "query/function/source_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/confinement/privileges.h"
#include "base/files/audience.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/debug/debuginfod.h"

namespace cfgprof {
namespace {

constexpr off_t kMaxFileBytes = 64 << 20;
constexpr std::size_t kMaxLines = 1'000'000;  // in one file, and in the cache
constexpr std::size_t kMaxLineBytes = 500;
constexpr std::size_t kContextLines = 2;
constexpr std::size_t kTabStop = 8;

std::vector<std::string> split_lines(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    std::string& line = lines.emplace_back();
    for (const char each : whole.substr(0, kMaxLineBytes)) {
      line.append(each == '\t' ? kTabStop - line.size() % kTabStop : 1, each == '\t' ? ' ' : each);
    }
    line.erase(line.find_last_not_of(" \r") + 1);
    if (whole.size() > kMaxLineBytes) line += "…";
  }
  return lines;
}

/// Returns no lines for a file that is unsuitable. The path comes from the binary, so it may name anything. Files in
/// /proc can be endless, but report a size of 0, and so are skipped.
std::vector<std::string> read_lines(const std::string& path, std::optional<uid_t> required_owner = std::nullopt) {
  const Result<FileDescriptor> file = open_regular_file(path);
  struct stat status{};
  if (!file || ::fstat(file->get(), &status) != 0 || status.st_size == 0 || status.st_size > kMaxFileBytes) return {};
  if (status.st_uid != required_owner.value_or(status.st_uid)) return {};
  std::string text(status.st_size, '\0');
  if (::read(file->get(), text.data(), text.size()) != status.st_size) return {};
  if (text.find('\0') != std::string::npos || std::cmp_greater(std::ranges::count(text, '\n'), kMaxLines)) return {};
  note_shown_file(path);
  return split_lines(text);
}

bool is_newer(const std::string& path, const std::string& other) {
  struct stat first{};
  struct stat second{};
  return ::stat(path.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 && first.st_mtime > second.st_mtime;
}

}  // namespace

std::vector<std::string> SourceFiles::find_and_read(const std::string& path) const {
  for (const std::string& directory : search_.source_directories) {
    // Try ever shorter suffixes of the path below this directory.
    for (std::size_t start = 0; start < path.size(); start = std::min(path.find('/', start), path.size()) + 1) {
      const std::string suffix = '/' + path.substr(start);
      if (suffix.find("/../") != std::string::npos) continue;
      std::vector<std::string> lines = read_lines(directory + suffix);
      if (!lines.empty()) return lines;
    }
  }
  // Another user's binary must not make a report quote the reader's private files.
  if (!debug_file_owner_) {
    const bool is_public = path.starts_with('/') && audience_of_path(path) == Audience::everybody();
    return is_public ? read_lines(path) : std::vector<std::string>();
  }
  const bool is_trusted = debug_file_owner_ == uid_t{0} || debug_file_owner_ == starting_user();
  if (std::vector<std::string> lines = read_lines(path, is_trusted ? std::nullopt : debug_file_owner_);
      !lines.empty()) {
    if (is_newer(path, debug_file_))
      log_warning("{} is newer than the build, so its lines may have moved", printable(path));
    return lines;
  }
  if (!search_.may_download || build_id_.empty() || !path.starts_with('/')) return {};
  const Result<std::string> fetched = fetch_source_file(build_id_, path);
  return fetched ? read_lines(*fetched) : std::vector<std::string>();
}

const std::vector<std::string>& SourceFiles::lines_of(const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  if (cached_lines_ > kMaxLines) {
    files_.clear();
    cached_lines_ = 0;
  }
  const std::vector<std::string>& lines = files_[path] = find_and_read(path);
  cached_lines_ += lines.size();
  return lines;
}

std::vector<SourceLine> SourceFiles::with_text(const SourceMap& source, std::vector<SourceLine> lines) {
  std::vector<SourceLine> all;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::uint32_t file = lines[i].file;
    const std::size_t number = lines[i].number;
    const std::vector<std::string>& text = lines_of(source.files[file]);
    const auto add_context = [&](std::size_t first, std::size_t end) {
      for (std::size_t each = first; each < std::min(end, text.size() + 1); ++each) {
        all.push_back({.file = file, .number = static_cast<std::uint32_t>(each), .text = text[each - 1]});
      }
    };
    const std::size_t previous = !all.empty() && all.back().file == file ? all.back().number : 0;
    add_context(std::max(previous + 1, number - std::min(number, kContextLines)), number);
    if (number <= text.size()) lines[i].text = text[number - 1];
    all.push_back(std::move(lines[i]));
    const bool has_next = i + 1 < lines.size() && lines[i + 1].file == file;
    add_context(number + 1,
                std::min<std::size_t>(number + 1 + kContextLines, has_next ? lines[i + 1].number : SIZE_MAX));
  }
  return all;
}

}  // namespace cfgprof
