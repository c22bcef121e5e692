#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cfgprof {

/// A description of a program or subcommand, from which the build generates manual pages and shell completions.
struct CommandReference {
  struct Option {
    std::vector<std::string> names;  // with their dashes; a positional argument has one name, without a dash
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

/// Whether a value name from the help, such as FILE or ELF, stands for a file.
bool is_file_value(std::string_view value_name);

/// The generated sections of a manual page, in roff. The build adds the title and the sections that are not generated.
std::string manual_sections(const CommandReference& program);
std::string bash_completion(const CommandReference& program);
std::string zsh_completion(const CommandReference& program);

}  // namespace cfgprof
