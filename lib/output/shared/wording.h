#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/number_text.h"
#include "base/time.h"
#include "model/evidence/measure.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// The width of a count such as 1.23M. A column of counts widens if it holds a range.
constexpr std::size_t kPlainCountColumns = 5;

/// Ends the line that says what counts are, if some are not shown as plain numbers.
constexpr std::string_view kRangesNote = "; ranges and bounds are 90% intervals";

/// Joins the parts that are not empty.
std::string joined(std::span<const std::string> parts, std::string_view separator);

/// As "lookahead and timer".
std::string source_names(std::span<const SourceKind> sources);

/// As "1,200 timer samples".
std::string samples_text(std::uint64_t samples, std::span<const SourceKind> sources);

/// Whether any of the sources records calls. Only look-ahead traces and hardware branch records do.
bool records_calls(std::span<const SourceKind> sources);

/// A time to three digits, as 1.23 ms, or a number of events.
std::string amount_text(double amount, const Measure& measure);

/// As "START to END".
std::string window_text(const TimeRange& window);
/// As ", recorded from START to END"; empty if there is no window.
std::string recorded_suffix(const std::optional<TimeRange>& window);

/// Untrusted text, such as a symbol or a path, made printable and at most `columns` wide.
std::string excerpt(std::string_view text, std::size_t columns);

constexpr std::size_t kBriefNameColumns = 72;

/// A function's name, printable. If it is wider than `columns` it loses the contents of its brackets, from the
/// innermost out, and then its return type: `std::sort<…>(…)`. It may still be too wide.
std::string brief_name(std::string_view name, std::size_t columns = kBriefNameColumns);

/// Printable text as the content of an HTML or XML element or attribute.
std::string markup_escaped(std::string_view text);

/// What the shares are of, as a sentence without its full stop. Empty if they are of all CPU time, as clocks measured
/// it.
std::string caption_of(const Measure& measure);

}  // namespace cfgprof
