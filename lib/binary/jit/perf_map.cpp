#include "binary/jit/perf_map.h"

#include "base/text_fields.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxMapLineBytes = std::size_t{64} << 10;

struct MapLine {
  RuntimeAddress start{};
  std::uint32_t size = 0;
  std::string_view name;
};

/// With its line feed, if it has one within the limit.
std::string_view map_line_at(FileWindow& file, std::uint64_t position) {
  constexpr std::size_t kUsualBytes = 512;
  std::string_view text = as_text(file.at(position, kUsualBytes));
  if (text.find('\n') == std::string_view::npos) text = as_text(file.at(position, kMaxMapLineBytes));
  const std::size_t end = text.find('\n');
  return end == std::string_view::npos ? text : text.substr(0, end + 1);
}

template <typename T>
std::optional<T> take_hex_field(std::string_view& text) {
  std::string_view field = take_field(text, " \t");
  if (field.starts_with("0x") || field.starts_with("0X")) field.remove_prefix(2);
  return parse_number<T>(field, 16);
}

std::string_view without_padding(std::string_view line) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return trimmed(line);
}

std::optional<MapLine> parse_map_line(std::string_view line) {
  if (!line.ends_with('\n')) return std::nullopt;
  line = without_padding(line);
  const auto start = take_hex_field<std::uint64_t>(line);
  const auto size = take_hex_field<std::uint32_t>(line);
  if (!start || !size || *start > UINT64_MAX - *size || line.empty()) return std::nullopt;
  return MapLine{RuntimeAddress{*start}, *size, trimmed(line).substr(0, kMaxJitNameBytes)};
}

}  // namespace

void scan_perf_map(FileWindow& file, JitScan& scan) {
  for (const std::uint64_t first = scan.next.position; !scan.is_full(first);) {
    const auto position = static_cast<std::uint32_t>(scan.next.position);
    const std::string_view text = map_line_at(file, position);
    if (!text.ends_with('\n') && text.size() < kMaxMapLineBytes) return;
    scan.next.position += text.size();
    if (const std::optional<MapLine> line = parse_map_line(text)) {
      if (line->size == 0) continue;
      scan.entries.push_back(
          {.start = line->start, .size = line->size, .position = position, .name_position = position});
    } else if (scan.damage.empty() && !without_padding(text).empty()) {
      scan.damage = fmt::format("the line at byte {} is not an address, a size and a name", position);
    }
  }
}

std::optional<JitFunction> read_perf_map_function(FileWindow& file, const JitEntry& entry) {
  const std::optional<MapLine> line = parse_map_line(map_line_at(file, entry.name_position));
  if (!line || line->start != entry.start || line->size != entry.size) return std::nullopt;
  return JitFunction{.name = std::string(line->name)};
}

}  // namespace cfgprof
