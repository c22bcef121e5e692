#include <fmt/format.h>

#include <map>

#include "options/reference.h"

namespace cfgprof {
namespace {

/// Escapes the characters that roff would interpret, or print as typographic quotes and dashes.
std::string roff(std::string_view text) {
  const std::map<char, std::string> escapes{{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'`', "\\(ga"}};
  std::string escaped;
  for (const char each : text) {
    if (each == '.' && (escaped.empty() || escaped.ends_with('\n'))) escaped += "\\&";
    escaped += escapes.contains(each) ? escapes.at(each) : std::string(1, each);
  }
  return escaped;
}

std::string usage(const std::string& name, const CommandReference& command) {
  std::string text = fmt::format(R"(\fB{}\fR [\fIOPTION\fR]...)", roff(name));
  for (const CommandReference::Option& option : command.options) {
    if (!option.is_positional()) continue;
    const std::string word = fmt::format("\\fI{}\\fR", roff(option.names.front()));
    text += option.required ? " " + word : " [" + word + "]";
  }
  return text + (command.takes_command ? " [\\-\\- \\fICOMMAND\\fR...]\n" : "\n");
}

std::string details(const CommandReference& command) {
  std::string text = roff(command.description) + (command.description.ends_with('.') ? "\n" : ".\n");
  for (const CommandReference::Option& option : command.options) {
    text += fmt::format(".TP\n\\fB{}\\fR", roff(fmt::format("{}", fmt::join(option.names, ", "))));
    if (!option.is_positional() && !option.value_name.empty())
      text += fmt::format(" \\fI{}\\fR", roff(option.value_name));
    text += fmt::format("\n{}.{}\n", roff(option.help), option.repeatable ? " Repeatable." : "");
  }
  if (!command.examples.empty()) text += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(command.examples));
  return text;
}

}  // namespace

std::string manual_sections(const CommandReference& program) {
  std::string text = ".SH SYNOPSIS\n";
  if (program.subcommands.empty()) text += usage(program.name, program);
  for (const CommandReference& each : program.subcommands)
    text += usage(program.name + ' ' + each.name, each) + ".br\n";
  text += ".SH DESCRIPTION\n" + details(program);
  if (!program.subcommands.empty()) text += ".SH COMMANDS\n";
  for (const CommandReference& each : program.subcommands)
    text += fmt::format(".SS {}\n{}", roff(each.name), details(each));
  return text;
}

}  // namespace cfgprof
