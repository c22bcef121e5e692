#include "options/values.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "base/text_fields.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxLabelBytes = 1024;
constexpr std::size_t kMaxLabels = 64;
constexpr std::array<std::string_view, 3> kReservedLabels{"unit", "container", "pod"};

}  // namespace

std::string tidied(std::string_view text) { return lower_case(trimmed(text)); }

Result<std::string> parse_text(const std::string& text) {
  if (text.empty()) return fail("the value is empty");
  return text;
}

Result<std::string> parse_name(std::string_view text) { return parse_text(std::string(trimmed(text))); }

Result<std::uint64_t> parse_whole_number(std::string_view text) {
  if (const auto value = parse_number<std::uint64_t>(trimmed(text))) return *value;
  return fail("'{}' is not a whole number", text);
}

Result<double> parse_percent(std::string_view text) {
  std::string number(trimmed(text));
  if (number.ends_with('%')) number.pop_back();
  std::ranges::replace(number, ',', '.');  // no percentage is large enough to have a thousands separator
  double value = 0;
  const std::string_view digits = trimmed(number);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  const bool valid = error == std::errc() && end == digits.end() && value >= 0 && value <= 100;
  if (!valid) return fail("'{}' is not a percentage from 0 to 100, such as 1 or 0.5", text);
  return value / 100;
}

Result<> add_pids(std::vector<pid_t>& pids, std::string_view text) {
  std::string_view rest = trimmed(text);
  while (true) {
    const std::size_t end = rest.find_first_of(", \t\r\n");
    const pid_t pid = parse_number<pid_t>(rest.substr(0, end)).value_or(0);
    if (pid <= 0) return fail("'{}' is not a process id, or a list of them such as 12,34", text);
    if (std::ranges::count(pids, pid) == 0) pids.push_back(pid);
    if (end == std::string_view::npos) return {};
    rest = trimmed(rest.substr(end));
    if (rest.starts_with(',')) rest = trimmed(rest.substr(1));
  }
}

Result<> add_label(Labels& labels, std::string_view text) {
  const std::string key = tidied(text.substr(0, text.find('=')));
  if (std::ranges::count(kReservedLabels, key) != 0) {
    return fail("the label '{0}' is reserved for cfgprof's own use; choose another key, such as my_{0}", key);
  }
  return add_label_to_match(labels, text);
}

Result<> add_label_to_match(Labels& labels, std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string key(trimmed(text.substr(0, equals)));
  if (equals == std::string_view::npos || key.empty()) return fail("'{}' is not KEY=VALUE, such as version=1.4", text);
  if (text.size() > kMaxLabelBytes) return fail("a label may have at most {} bytes", kMaxLabelBytes);
  const std::string_view value = trimmed(text.substr(equals + 1));
  if (labels.try_emplace(key, value).first->second != value) return fail("the label '{}' is given two values", key);
  if (labels.size() > kMaxLabels) return fail("there may be at most {} labels", kMaxLabels);
  return {};
}

}  // namespace cfgprof
