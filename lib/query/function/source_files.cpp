#include "query/function/source_files.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/files/audience.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/debug/debuginfod.h"
#include "binary/debug/source_text.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxCachedLines = 1'000'000;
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

std::optional<std::string> read_to_show(const std::string& path, std::optional<uid_t> required_owner = std::nullopt) {
  std::optional<std::string> text = read_source_text(path, required_owner);
  if (text) note_shown_file(path);
  return text;
}

void warn_of_newer_source(const std::string& path) {
  log_warning("{} is newer than the build, so its lines may have moved", printable(path));
}

}  // namespace

std::vector<std::string> SourceFiles::other_places_of(const std::string& path) const {
  std::vector<std::string> places;
  for (const std::string& directory : search_.source_directories) {
    // Try ever shorter suffixes of the path below this directory.
    for (std::size_t start = 0; start < path.size(); start = std::min(path.find('/', start), path.size()) + 1) {
      const std::string suffix = '/' + path.substr(start);
      if (suffix.find("/../") == std::string::npos) places.push_back(directory + suffix);
    }
  }
  return places;
}

std::optional<std::string> SourceFiles::find_version(const std::string& path, const SourceVersion& version) const {
  // Anyone may have written the database, but nobody can name a private file's digest without knowing its text.
  std::vector<std::string> places = other_places_of(path);
  places.push_back(path);
  bool has_changed = false;
  for (const std::string& place : places) {
    std::optional<std::string> text = read_source_text(place);
    if (!text) continue;
    has_changed = true;
    if (digest_of_source(*text) != version.digest) continue;
    note_shown_file(place);
    if (version.is_newer_than_build) warn_of_newer_source(path);
    return text;
  }
  if (has_changed) {
    log_warning(
        "{} has changed since it was recorded, so its lines are shown by number; give the old one's folder with "
        "--source-dir",
        printable(path));
  }
  return std::nullopt;
}

std::optional<std::string> SourceFiles::find_and_read(const DebugInfo& debug, const std::string& path) const {
  const StoredLines* stored = debug.stored_lines();
  if (stored != nullptr || (debug.owner() && is_newer_than_build(path, debug.path()))) {
    if (const SourceVersion version = debug.recorded_version_of(path); !version.digest.empty())
      return find_version(path, version);
  }
  for (const std::string& place : other_places_of(path)) {
    if (std::optional<std::string> text = read_to_show(place)) return text;
  }
  if (stored != nullptr) return std::nullopt;  // a file that is at its path now was not there for the recording
  const std::optional<uid_t> owner = debug.owner();
  if (!owner && debug.is_from_go_tables()) return std::nullopt;  // the binary is gone, so the source may have changed
  if (!owner) {                                                  // anyone may have written a JIT's lines
    const bool is_public = path.starts_with('/') && audience_of_path(path) == Audience::everybody();
    return is_public ? read_to_show(path) : std::nullopt;
  }
  if (std::optional<std::string> text = read_to_show(path, required_source_owner(*owner))) {
    if (is_newer_than_build(path, debug.path())) warn_of_newer_source(path);
    return text;
  }
  if (!search_.may_download || build_id_.empty() || !path.starts_with('/')) return std::nullopt;
  const Result<std::string> fetched = fetch_source_file(build_id_, path);
  return fetched ? read_to_show(*fetched) : std::nullopt;
}

const std::vector<std::string>& SourceFiles::lines_of(const DebugInfo& debug, const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  if (cached_lines_ > kMaxCachedLines) {
    files_.clear();
    cached_lines_ = 0;
  }
  const std::vector<std::string>& lines = files_[path] = split_lines(find_and_read(debug, path).value_or(""));
  cached_lines_ += lines.size();
  return lines;
}

std::vector<SourceLine> SourceFiles::with_text(const DebugInfo& debug, const SourceMap& source,
                                               std::vector<SourceLine> lines) {
  std::vector<SourceLine> all;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::uint32_t file = lines[i].file;
    const std::size_t number = lines[i].number;
    const std::vector<std::string>& text = lines_of(debug, source.files[file]);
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
