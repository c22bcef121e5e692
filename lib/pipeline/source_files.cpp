#include "pipeline/source_files.h"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <algorithm>

#include "elf/debuginfod.h"
#include "model/text.h"

namespace cfgprof {
namespace {

constexpr off_t kMaxFileBytes = 64 << 20;
constexpr std::size_t kMaxLineBytes = 500;
constexpr std::size_t kLinesAround = 2;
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

/// The path is the binary's to choose. The files of /proc, which may never end, say that they are empty.
std::vector<std::string> read_lines(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  if (status.st_size == 0 || status.st_size > kMaxFileBytes) return {};
  const Result<std::string> text = read_file(path);
  return text && text->find('\0') == std::string::npos ? split_lines(*text) : std::vector<std::string>();
}

bool is_newer(const std::string& path, const std::string& other) {
  struct stat first{};
  struct stat second{};
  return ::stat(path.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 && first.st_mtime > second.st_mtime;
}

}  // namespace

std::vector<std::string> SourceFiles::find_and_read(const std::string& path) const {
  for (const std::string& directory : search_.source_directories) {
    // The longest ending of the path that is there.
    for (std::size_t start = 0; start < path.size(); start = std::min(path.find('/', start), path.size()) + 1) {
      std::vector<std::string> lines = read_lines(fmt::format("{}/{}", directory, path.substr(start)));
      if (!lines.empty()) return lines;
    }
  }
  if (std::vector<std::string> lines = read_lines(path); !lines.empty()) {
    if (is_newer(path, debug_file_))
      spdlog::warn("{} is newer than the build, so its lines may have moved", printable(path));
    return lines;
  }
  if (!search_.may_download || build_id_.empty() || !path.starts_with('/')) return {};
  return fetch_source_file(build_id_, path).map(read_lines).value_or(std::vector<std::string>());
}

const std::vector<std::string>& SourceFiles::lines_of(const std::string& path) {
  const auto [file, is_new] = files_.try_emplace(path);
  if (is_new) file->second = find_and_read(path);
  return file->second;
}

std::vector<SourceLine> SourceFiles::with_text(const SourceMap& source, std::vector<SourceLine> lines) {
  std::vector<SourceLine> all;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::uint32_t file = lines[i].file;
    const std::size_t number = lines[i].number;
    const std::vector<std::string>& text = lines_of(source.files[file]);
    const auto add_plain = [&](std::size_t first, std::size_t end) {
      for (std::size_t each = first; each < std::min(end, text.size() + 1); ++each) {
        all.push_back({.file = file, .number = static_cast<std::uint32_t>(each), .text = text[each - 1]});
      }
    };
    const std::size_t previous = !all.empty() && all.back().file == file ? all.back().number : 0;
    add_plain(std::max(previous + 1, number - std::min(number, kLinesAround)), number);
    if (number <= text.size()) lines[i].text = text[number - 1];
    all.push_back(std::move(lines[i]));
    const bool has_next = i + 1 < lines.size() && lines[i + 1].file == file;
    add_plain(number + 1, std::min<std::size_t>(number + 1 + kLinesAround, has_next ? lines[i + 1].number : SIZE_MAX));
  }
  return all;
}

}  // namespace cfgprof
