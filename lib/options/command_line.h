#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"

namespace CLI {
class App;
}

namespace cfgprof {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

/// An error that makes the program exit with `kExitUsage`.
[[nodiscard]] Failure wrong_usage(std::string message);

struct OptionSpec {
  std::string names;  // "-o,--output"; a name with no dash is positional
  std::string value_name;
  std::string help;
  bool repeatable = false;
  bool required = false;
};

/// A program or one of its subcommands, with its options. It wraps CLI11, which is slow to compile, in one source file.
class Command {
 public:
  using ValueHandler = std::function<Result<>(const std::string&)>;
  /// Returns the exit status.
  using Action = std::function<Result<int>()>;

  Command(const std::string& name, const std::string& description);

  Command subcommand(const std::string& name, const std::string& description);
  void option(const OptionSpec& spec, ValueHandler handler);
  /// Parses the option's value with `parse`, and stores the result in `target`.
  template <typename T, typename Parse>
  void option(const OptionSpec& spec, T& target, Parse parse) {
    option(spec, [&target, parse = std::move(parse)](const std::string& text) -> Result<> {
      ASSIGN_OR_RETURN(target, parse(text));
      return {};
    });
  }
  void flag(const std::string& name, const std::string& help, bool& target);
  /// Whether the option was on the command line. Valid only after parsing, so call it from an action.
  [[nodiscard]] bool was_given(const std::string& option) const;
  /// Stores all words after `--`, or from the first word that is not an option, exactly as they were typed.
  void trailing_command(std::vector<std::string>& words);
  void examples(const std::string& text);
  void on_run(Action action);

  /// Parses the arguments, runs the chosen action, logs any error, and returns the exit status.
  int run(int argc, char** argv);

 private:
  struct Shared;
  Command(std::shared_ptr<Shared> shared, CLI::App* app) : shared_(std::move(shared)), app_(app) {}

  std::shared_ptr<Shared> shared_;
  CLI::App* app_;
};

/// Starts logging, has `define` add the program's options and actions, runs it, and returns the exit status.
int run_main(int argc, char** argv, const std::string& name, const std::string& description,
             const std::function<void(Command&)>& define);

}  // namespace cfgprof
