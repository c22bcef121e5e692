#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/number_text.h"
#include "base/time.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// To three digits, as 1.23M.
std::string rounded(std::uint64_t number);

/// Leaves out the parts that are empty.
std::string joined(std::span<const std::string> parts, std::string_view separator);

/// As "lookahead and timer".
std::string source_names(std::span<const SourceKind> sources);

/// Only traces and branch records do.
bool sees_calls(std::span<const SourceKind> sources);

std::string window_text(const TimeRange& window);

/// Other people's text, printable and at most `columns` wide.
std::string excerpt(std::string_view text, std::size_t columns);

/// Printable text as the content of an HTML or XML element or attribute.
std::string markup_escaped(std::string_view text);

}  // namespace cfgprof
