#include "options/time_values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <ctime>
#include <optional>

#include "options/values.h"

namespace cfgprof {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr double kMaxDurationSeconds = 100 * 365.25 * 86400;
constexpr std::int64_t kMaxEpochSeconds = 9'000'000'000;  // nanoseconds overflow in 2262

std::optional<double> seconds_in(std::string_view unit) {
  struct Unit {
    std::string_view letters;
    std::string_view word;
    double seconds;
  };
  constexpr std::array<Unit, 9> kUnits{{{"ms", "millisecond", 1e-3},
                                        {"s", "second", 1},
                                        {"s", "sec", 1},
                                        {"m", "minute", 60},
                                        {"m", "min", 60},
                                        {"h", "hour", 3600},
                                        {"h", "hr", 3600},
                                        {"d", "day", 86400},
                                        {"w", "week", 604800}}};
  const std::string_view singular = unit.ends_with('s') ? unit.substr(0, unit.size() - 1) : unit;
  for (const Unit& each : kUnits) {
    if (unit == each.letters || singular == each.word) return each.seconds;
  }
  return std::nullopt;
}

/// "1 30m" and "1,000s" are ambiguous: the space or comma may or may not be a thousands separator.
bool has_ambiguous_number(std::string_view text) {
  for (std::size_t end = 1; end < text.size(); ++end) {
    if (kDigits.find(text[end - 1]) == std::string_view::npos) continue;
    const std::string_view after = text.substr(end + 1);
    if (text[end] == ' ' && after.find_first_of(kDigits) == after.find_first_not_of(' ')) return true;
    if (text[end] == ',' && std::min(after.find_first_not_of(kDigits), after.size()) == 3) return true;
  }
  return false;
}

std::optional<double> duration_seconds(std::string text) {
  if (has_ambiguous_number(text)) return std::nullopt;
  std::erase(text, ' ');
  std::ranges::replace(text, ',', '.');
  if (text.empty()) return std::nullopt;
  double total = 0;
  for (std::string_view rest = text; !rest.empty();) {
    double number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number, std::chars_format::fixed);
    if (error != std::errc() || !(number >= 0)) return std::nullopt;
    const bool is_bare = rest.size() == text.size() && end == rest.end();
    rest = {end, rest.end()};
    const std::string_view unit = rest.substr(0, rest.find_first_of(kDigits));
    const std::optional<double> scale = is_bare ? 1 : seconds_in(unit);
    if (!scale) return std::nullopt;
    total += number * *scale;
    rest.remove_prefix(unit.size());
  }
  return total;
}

std::string local_date(Timestamp now, int days_ago) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  std::tm day{};
  ::localtime_r(&seconds, &day);
  day.tm_mday -= days_ago;
  ::timegm(&day);  // normalises a day of 0 into the previous month
  return fmt::format("{}-{}-{}", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
}

/// If `text` starts with a match of the strptime `format`, stores its fields and advances `text` past it.
bool consume(const char*& text, const char* format, std::tm& fields) {
  std::tm read = fields;
  const char* const end = ::strptime(text, format, &read);
  if (end == nullptr) return false;
  text = end;
  fields = read;
  return true;
}

std::optional<std::time_t> calendar_time(std::string text) {
  std::ranges::replace(text, '/', '-');
  // The year must come first, since 01-02-2026 could mean January or February.
  if (text.find_first_not_of(kDigits) != 4 && text.find_first_not_of(kDigits) < 8) return std::nullopt;
  const char* rest = text.c_str();
  std::tm fields{.tm_isdst = -1};
  if (!consume(rest, "%Y-%m-%d", fields) && !consume(rest, "%Y%m%d", fields)) return std::nullopt;
  const std::chrono::year_month_day date(std::chrono::year(fields.tm_year + 1900),
                                         std::chrono::month(fields.tm_mon + 1), std::chrono::day(fields.tm_mday));
  if (!date.ok()) return std::nullopt;

  if (consume(rest, "t%H:%M", fields) || consume(rest, " %H:%M", fields)) {
    consume(rest, ":%S", fields);
  } else {
    consume(rest, "t%H%M%S", fields);
  }
  if (*rest == '.' || *rest == ',') rest += 1 + std::strspn(rest + 1, "0123456789");  // ignore fractions of a second
  if (*rest == '\0') return std::mktime(&fields);
  const bool has_zone = consume(rest, " z", fields) || consume(rest, " utc", fields) || consume(rest, " %z", fields);
  if (!has_zone || *rest != '\0') return std::nullopt;
  const std::time_t utc_offset = fields.tm_gmtoff;
  return ::timegm(&fields) - utc_offset;
}

/// Replaces "today" and "yesterday" with dates, and adds today's date to a time that has none.
std::string with_date(const std::string& text, Timestamp now) {
  if (text.starts_with("today")) return local_date(now, 0) + text.substr(std::strlen("today"));
  if (text.starts_with("yesterday")) return local_date(now, 1) + text.substr(std::strlen("yesterday"));
  return text.find(':') <= 2 ? local_date(now, 0) + ' ' + text : text;
}

std::optional<std::time_t> epoch_time(std::string_view text) {
  // Fewer digits would be a date, or a duration whose unit was forgotten.
  constexpr std::size_t kMinDigits = 9;
  const bool has_at_sign = text.starts_with('@');
  if (has_at_sign) text.remove_prefix(1);
  if (text.find_first_not_of("0123456789.") != std::string_view::npos) return std::nullopt;
  text = text.substr(0, text.find('.'));
  const Result<std::uint64_t> seconds = parse_whole_number(text);
  if (!seconds || (!has_at_sign && text.size() < kMinDigits)) return std::nullopt;
  return static_cast<std::time_t>(std::min<std::uint64_t>(*seconds, kMaxEpochSeconds + 1));
}

}  // namespace

Result<Nanoseconds> parse_duration(std::string_view text) {
  const std::optional<double> seconds = duration_seconds(tidied(text));
  if (!seconds || *seconds <= 0 || *seconds > kMaxDurationSeconds) {
    return fail("'{}' is not a length of time, such as 30s, 5m or 1h30m", text);
  }
  return std::chrono::round<Nanoseconds>(std::chrono::duration<double>(*seconds));
}

Result<Timestamp> parse_time(std::string_view text, Timestamp now) {
  std::string word = tidied(text);
  if (word == "now") return now;
  std::optional<std::time_t> seconds = epoch_time(word);
  if (!seconds) seconds = calendar_time(with_date(word, now));
  if (seconds && (*seconds < 0 || *seconds > kMaxEpochSeconds)) {
    return fail("'{}' is not between the years 1970 and 2255; a number counts seconds, not milliseconds", text);
  }
  if (seconds) return Timestamp(std::chrono::seconds(*seconds));

  if (word.ends_with("ago")) word.resize(word.size() - 3);
  if (word.starts_with('-')) word.erase(0, 1);
  const bool has_unit = word.find_first_not_of("0123456789., ") != std::string::npos;
  if (const Result<Nanoseconds> ago = parse_duration(word); ago && has_unit) return now - *ago;
  return fail(
      "'{}' is not a time; give one like 2h, 14:00, yesterday, 2026-01-31, '2026-01-31 14:00' (year first) or "
      "1769868000",
      text);
}

}  // namespace cfgprof
