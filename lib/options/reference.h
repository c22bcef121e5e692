#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cfgprof {

/// A program or subcommand, as its help shows it. Manual pages and completions are made from this at build time.
struct CommandReference {
  struct Option {
    std::vector<std::string> names;  // with their dashes; a positional has one, with none
    std::string value_name;          // empty if it takes no value
    std::string help;
    bool repeatable = false;
    bool required = false;

    [[nodiscard]] bool is_positional() const { return !names.front().starts_with('-'); }
  };

  std::string name;
  std::string description;
  std::string examples;
  bool takes_command = false;
  std::vector<Option> options;
  std::vector<CommandReference> subcommands;
};

/// Whether an option whose value has this name in the help takes a file.
bool is_file_value(std::string_view value_name);

/// The generated sections of a manual page, in roff. The title, and what the help does not say, are added around them.
std::string manual_sections(const CommandReference& program);
std::string bash_completion(const CommandReference& program);
std::string zsh_completion(const CommandReference& program);

}  // namespace cfgprof
