#include "output/formats/own_outputs.h"

#include <regex.h>

#include <algorithm>
#include <array>
#include <string>

#include "base/bytes/compression.h"

namespace cfgprof {
namespace {

using namespace std::string_view_literals;

/// POSIX extended regular expressions for the start of each text format, in which ¶ is the rest of a line.
constexpr std::array kTextBeginnings{
    // A function, also with --lines; its timeline; a call graph; a binary's functions; a diff
    "¶At 0x[0-9a-f]+ in (¶){1,6}Counts ",
    "¶¶Simulated by llvm-mca for ",
    "(Call graph\n|Calls to and from ¶)(¶){0,3}Counts ",
    "Static estimates for ¶[0-9,]+ functions?, ",
    "Before [^\n]* sample¶After  [^\n]* sample",
    // A flame graph as text and as SVG
    "(Flame graph|Callers and callees of [^\n]*)\n[0-9,]+ samples?[,\n]",
    "<\\?xml ¶<svg [^\n]* class=\"cfgprof-flame\"",
    // JSON of functions, a call graph, a diff and a timeline
    R"(\{"format":1,"binary":\{"path":")",
    "\\{\n  \"format\": 1,\n  \"sources\": \\[[^]]*\\],\n  \"counts\": \"",
    "\\{\n  \"format\": 1,\n  \"before\": \\{\n    \"name\": ¶    \"samples\": ",
    "\\{\n  \"format\": 1,\n  \"function\": ¶  \"simulated_cpu\": ",
    // Pages, DOT and SVG
    "<!(doctype|DOCTYPE) html>\n(<¶){2,4}<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; ¶"
    "(<link ¶)?<title>([^\n]*cfgprof|Call graph|Calls to and from [^\n]*)</title>",
    "digraph (cfg|calls) \\{\n  graph \\[fontname=monospace, fontsize=11, [^\n]*pad=0.2, tooltip=\" \"",
    "<\\?xml (¶){1,8}<!-- Title: (cfg|calls) Pages: 1 -->\n<svg xml:space=\"preserve\" ",
    // The exports evidence, callgrind, llvm, bolt and folded
    "# module\tfrom\tto\tcount\n",
    "# callgrind format\nversion: 1\ncreator: cfgprof\n",
    "[^ #0-9\n][^:\n]*:[0-9]+:[0-9]+\n ([0-9]+(\\.[0-9]+)?|!CFGChecksum): ",
    "((0 \\[unknown\\]|1 ([^ \n\\]|\\\\.)+) [0-9a-f]+ ){2}[0-9]+ [0-9]+\n",
    "(\\[(kernel|unsampled|truncated)]|[^\n;]+(;[^ \n;][^\n;]*)+) [0-9]+\n",
};

/// The magic number, a version that tells it from GCC's own .gcda files, a 0, and the tag of the first section.
constexpr std::array kGcovBeginnings{"adcg\1\0\0\0\0\0\0\0\0\0\0\xaa"sv, "adcg\2\0\0\0\0\0\0\0\0\0\0\xaa"sv,
                                     "adcg\3\0\0\0\0\0\0\0\0\0\0\xa8"sv};
/// Once unpacked: two types of sample, named by the first four strings.
constexpr std::string_view kPprofBeginning = "\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04"sv;

bool begins_with_pattern(const std::string& text, std::string pattern) {
  constexpr std::string_view kRestOfLine = "¶";
  for (std::size_t at = 0; (at = pattern.find(kRestOfLine, at)) != std::string::npos;) {
    pattern.replace(at, kRestOfLine.size(), "[^\n]*\n");
  }
  regex_t compiled;
  if (::regcomp(&compiled, ('^' + pattern).c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool matches = ::regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  ::regfree(&compiled);
  return matches;
}

}  // namespace

bool begins_as_own_output(std::string_view start) {
  if (std::ranges::any_of(kGcovBeginnings, [&](std::string_view each) { return start.starts_with(each); })) return true;
  if (gunzipped_start(start, kPprofBeginning.size()) == kPprofBeginning) return true;
  const std::string text(start);
  return std::ranges::any_of(kTextBeginnings, [&](const char* pattern) { return begins_with_pattern(text, pattern); });
}

}  // namespace cfgprof
