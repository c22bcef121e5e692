#include <fmt/format.h>

#include <algorithm>

#include "options/reference.h"

namespace cfgprof {
namespace {

using Option = CommandReference::Option;

std::string_view value_of(const Option& option) {
  return option.value_name.empty() && option.is_positional() ? option.names.front() : option.value_name;
}

/// "text json" for the value "text|json"; empty for a placeholder, which is in capitals.
std::string choices_of(const Option& option) {
  std::string words(value_of(option));
  if (words.empty() || words.front() < 'a' || words.front() > 'z') return {};
  std::ranges::replace(words, '|', ' ');
  return words;
}

bool takes_file(const Option& option) { return is_file_value(value_of(option)); }

/// The arms of a `case` on "SUBCOMMAND PREVIOUS-WORD".
std::string bash_arms(std::string_view subcommand, const CommandReference& command) {
  std::string arms;
  std::vector<std::string> names;
  std::string words;
  bool files = false;
  for (const CommandReference& each : command.subcommands) words += each.name + ' ';
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      words += choices_of(option);
      files = files || takes_file(option);
      continue;
    }
    for (const std::string& name : option.names) {
      names.push_back(name);
      if (option.value_name.empty()) continue;
      arms += fmt::format("  '{} {}') words='{}' files={:d} ;;\n", subcommand, name, choices_of(option),
                          takes_file(option));
    }
  }
  return arms + fmt::format("  '{} '*) words='{}' files={:d} options='{}' ;;\n", subcommand, words,
                            files || command.takes_command, fmt::join(names, " "));
}

/// Escapes text for use within single quotes, and puts a backslash before each character of `special`.
std::string zsh_text(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char each : text) {
    if (special.find(each) != std::string_view::npos) escaped += '\\';
    escaped += each == '\'' ? "'\\''" : std::string(1, each);
  }
  return escaped;
}

std::string zsh_arguments(const CommandReference& command) {
  std::string text = "_arguments -S";
  for (const Option& option : command.options) {
    std::string action = takes_file(option) ? "_files" : " ";
    if (const std::string choices = choices_of(option); !choices.empty()) action = '(' + choices + ')';
    const std::string value =
        value_of(option).empty() ? "" : fmt::format(":{}:{}", zsh_text(value_of(option), ":"), action);
    if (option.is_positional()) {
      text += fmt::format(" \\\n    '{}'", value);
      continue;
    }
    for (const std::string& name : option.names) {
      text += fmt::format(" \\\n    '{}{}{}[{}]{}'", option.repeatable ? "*" : "", name,
                          !value.empty() && name.starts_with("--") ? "=" : "", zsh_text(option.help, "[]\\"), value);
    }
  }
  return text + (command.takes_command ? " \\\n    '*::command:_normal'\n" : "\n");
}

}  // namespace

bool is_file_value(std::string_view value_name) {
  return value_name.starts_with("FILE") || value_name == "ELF" || value_name == "PATH" || value_name == "BINARY";
}

std::string bash_completion(const CommandReference& program) {
  std::string arms = bash_arms("", program);
  for (const CommandReference& each : program.subcommands) arms += bash_arms(each.name, each);
  return fmt::format(R"sh(_{0}() {{
  local word=$2 previous=$3 subcommand= words= options= files=0
  {1}
  # In --name=value, the sign is a word of its own.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case "$subcommand $previous" in
{2}  esac
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *' -- '* ]] || words= options= files=1
  [[ $word != -* && $words$files != 0 ]] || words=$options files=0
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  ((files == 0)) || compopt -o default
}}
complete -F _{0} {0}
)sh",
                     program.name,
                     program.subcommands.empty() ? "" : "((COMP_CWORD == 1)) || subcommand=${COMP_WORDS[1]}", arms);
}

std::string zsh_completion(const CommandReference& program) {
  const std::string heading = fmt::format("#compdef {}\n", program.name);
  if (program.subcommands.empty()) return heading + zsh_arguments(program);
  std::string listing;
  std::string arms;
  for (const CommandReference& each : program.subcommands) {
    listing += fmt::format("    '{}:{}'\n", each.name, zsh_text(each.description, ""));
    arms += fmt::format("{})\n  {}  ;;\n", each.name, zsh_arguments(each));
  }
  return heading + fmt::format(R"sh(if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                               listing, arms);
}

}  // namespace cfgprof
