#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/formats/file_formats.h"

namespace cfgprof {
namespace {

/// Replaces what the format would misread, since it has no escapes. No name that a compiler makes is changed.
std::string as_name(const std::string& name) {
  std::string text = printable(name);
  std::ranges::replace(text, ':', '_');
  if (text.find_first_of(" #![0123456789") == 0) text.insert(text.begin(), '_');
  return text;
}

std::string place_prefix(Place place, std::size_t depth) {
  return fmt::format("{:{}}{}{}: ", "", depth, place.number,
                     place.discriminator != 0 ? fmt::format(".{}", place.discriminator) : "");
}

/// Each inlined call is indented under its caller.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
void append_body(std::string& text, const FunctionBody& body, const CountScale& scale, std::size_t depth) {
  for (const auto& [place, line] : body.places) {
    text += place_prefix(place, depth) + std::to_string(scale(line.count));
    for (const auto& [target, count] : line.targets) text += fmt::format(" {}:{}", as_name(target), scale(count));
    text += '\n';
  }
  for (const InlinedBody& call : body.inlined) {
    text += fmt::format("{}{}:{}\n", place_prefix(call.place, depth), as_name(call.name), scale(call.body.total));
    append_body(text, call.body, scale, depth + 1);
  }
  if (body.checksum) text += fmt::format("{:{}}!CFGChecksum: {}\n", "", depth, *body.checksum);
}

}  // namespace

std::string llvm_profile(const SampleProfile& profile) {
  const CountScale scale(profile);
  std::string text;
  for (const auto& [name, body] : profile) {
    if (body.total == 0) continue;
    text += fmt::format("{}:{}:{}\n", as_name(name), scale(body.total), scale(body.entries));
    append_body(text, body, scale, 1);
  }
  return text;
}

}  // namespace cfgprof
