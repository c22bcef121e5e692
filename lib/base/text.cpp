#include "base/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "base/bytes/bytes.h"

namespace cfgprof {
namespace {

struct Character {
  std::string_view bytes;
  std::optional<std::int32_t> code;  // absent for a byte that is not valid UTF-8
};

Character take_character(std::string_view& text) {
  std::int32_t code = 0;
  const auto length = utf8proc_iterate(as_bytes(text).data(), static_cast<utf8proc_ssize_t>(text.size()), &code);
  const std::string_view bytes = text.substr(0, length > 0 ? length : 1);
  text.remove_prefix(bytes.size());
  return {bytes, length > 0 ? std::optional(code) : std::nullopt};
}

bool is_visible(std::int32_t code) {
  constexpr std::array kHidden{UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CF, UTF8PROC_CATEGORY_CN, UTF8PROC_CATEGORY_ZL,
                               UTF8PROC_CATEGORY_ZP};
  return std::ranges::find(kHidden, utf8proc_category(code)) == kHidden.end();
}

std::string escape_of(const Character& character) {
  if (!character.code || *character.code < 0x80) return "\\x" + to_hex(as_bytes(character.bytes));
  if (*character.code > 0xffff) return fmt::format("\\U{:08x}", *character.code);
  return fmt::format("\\u{:04x}", *character.code);
}

std::string escaped_unless(std::string_view text, bool (*keep)(std::int32_t)) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.code && keep(*character.code)) {
      result += character.bytes;
    } else {
      result += escape_of(character);
    }
  }
  return result;
}

std::size_t width_of(const Character& character) { return character.code ? utf8proc_charwidth(*character.code) : 1; }

}  // namespace

std::string printable(std::string_view text) { return escaped_unless(text, is_visible); }

std::string valid_utf8(std::string_view text) {
  return escaped_unless(text, [](std::int32_t) { return true; });
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text));
  return width;
}

std::string shortened(std::string_view text, std::size_t columns) {
  std::string kept;
  for (std::size_t used = 0; !text.empty();) {
    const Character character = take_character(text);
    // Even a combining mark costs a column, so that the result is bounded in bytes too.
    used += std::max<std::size_t>(width_of(character), 1);
    if (used + (text.empty() ? 0 : 1) > columns) return columns == 0 ? kept : kept + "…";
    kept += character.bytes;
  }
  return kept;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& each : lower) each = static_cast<char>(std::tolower(static_cast<unsigned char>(each)));
  return lower;
}

bool is_misspelling(std::string_view word, std::string_view typed) {
  const std::size_t max_edits = std::clamp<std::size_t>((typed.size() + 3) / 4, 1, 3);
  if (std::max(word.size(), typed.size()) - std::min(word.size(), typed.size()) > max_edits) return false;
  std::vector<std::size_t> edits(typed.size() + 1);
  std::iota(edits.begin(), edits.end(), 0);
  for (const char each : word) {
    std::size_t diagonal = edits[0]++;
    for (std::size_t i = 1; i < edits.size(); ++i) {
      const std::size_t best = std::min({edits[i] + 1, edits[i - 1] + 1, diagonal + (each == typed[i - 1] ? 0 : 1)});
      diagonal = std::exchange(edits[i], best);
    }
  }
  return edits.back() <= max_edits;
}

std::string iso_time(std::chrono::sys_time<std::chrono::nanoseconds> time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace cfgprof
