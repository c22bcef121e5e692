#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace cfgprof {

/// The text without the white space around it.
inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

/// Removes the next field from `text`, with any separators before it and one after it. Empty at the end.
inline std::string_view take_field(std::string_view& text, std::string_view separators = " \n") {
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  const std::string_view field = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

inline std::vector<std::string_view> split_fields(std::string_view text, std::string_view separators = " \n") {
  std::vector<std::string_view> fields;
  for (auto field = take_field(text, separators); !field.empty(); field = take_field(text, separators)) {
    fields.push_back(field);
  }
  return fields;
}

/// Nothing unless all of `text` is a number that fits in `T`.
template <typename T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Parses the whitespace-separated fields of `text`, and skips those that are not numbers.
inline std::vector<int> parse_numbers(std::string_view text) {
  std::vector<int> numbers;
  for (const std::string_view field : split_fields(text)) {
    if (const auto number = parse_number<int>(field)) numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace cfgprof
