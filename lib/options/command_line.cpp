#include "options/command_line.h"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <csignal>
#include <map>
#include <new>
#include <tuple>

#include "base/log.h"
#include "base/text.h"
#include "options/reference.h"
#include "options/values.h"

namespace cfgprof {
namespace {

/// Shortens CLI11's help for an option to its value's name, and shows a trailing command in the usage line.
class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_size() == 0 ? "" : " " + option->get_type_name();
  }
  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = Formatter::make_usage(app, std::move(name));
    if (app->get_prefix_command()) usage.insert(usage.size() - 1, " [-- COMMAND...]");
    return usage;
  }
};

/// Whether `typed` is probably the start of this lower-case word, or a typing mistake for it.
bool resembles(std::string_view word, std::string_view typed) {
  const std::string lower = tidied(typed);
  return lower.size() > 1 &&
         (word.starts_with(lower) || std::ranges::is_permutation(word, lower) || is_misspelling(word, lower));
}

/// " (did you mean top?)", or nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& known, std::string_view prefix = {}) {
  std::string text;
  for (const std::string& each : known) {
    if (resembles(each, typed)) text += fmt::format("{}{}{}", text.empty() ? " (did you mean " : " or ", prefix, each);
  }
  return text.empty() ? text : text + "?)";
}

Failure unknown_command(const CLI::App& root, const std::string& word) {
  std::vector<std::string> names{"help"};
  for (const CLI::App* each : root.get_subcommands({})) names.push_back(each->get_name());
  return wrong_usage(fmt::format("there is no command '{}'{}", word, suggestion(word, names)));
}

Failure unknown_option(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::Option* each : app.get_options()) {
    names.insert(names.end(), each->get_lnames().begin(), each->get_lnames().end());
  }
  const std::string option = word.substr(0, word.find('='));
  if (app.get_parent() != nullptr && app.get_option_no_throw(option) != nullptr) {
    return wrong_usage(fmt::format("{} goes after the command '{}'", option, app.get_name()));
  }
  const std::string name = option.substr(std::min(option.find_first_not_of('-'), option.size()));
  return wrong_usage(fmt::format("there is no option {}{}", option, suggestion(name, names, "--")));
}

/// "; a file's name goes after --db or --binary", or nothing.
std::string file_option_hint(const CLI::App& app) {
  std::string text;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional() || !is_file_value(option->get_type_name())) continue;
    text += (text.empty() ? "; a file's name goes after " : " or ") + option->get_name();
  }
  return text;
}

Failure unexpected_words(const CLI::App& app, std::vector<std::string> words) {
  std::erase(words, "--");
  std::string text;
  for (const std::string& word : words) {
    if (word.starts_with('-')) return unknown_option(app, word);
    text += (text.empty() ? "" : " ") + word;
  }
  const std::string remedy = ::access(text.c_str(), F_OK) == 0 ? file_option_hint(app) : "";
  return wrong_usage(fmt::format("'{}' was not expected{}", text, remedy));
}

/// An error message that lists the possible values, which CLI11's own does not.
std::string missing_value(const CLI::App& app, const CLI::RequiredError& error) {
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_required() || option->count() != 0) continue;
    return fmt::format("{} is required ({})", option->get_name(),
                       option->get_positional() ? option->get_description() : option->get_type_name());
  }
  return error.what();
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as subcommands nest
CommandReference reference_of(const CLI::App& app) {
  CommandReference command{
      .name = app.get_name(), .description = app.get_description(), .takes_command = app.get_prefix_command()};
  // A subcommand inherits its parent's footer.
  if (app.get_parent() == nullptr || app.get_footer() != app.get_parent()->get_footer())
    command.examples = app.get_footer();
  for (const CLI::Option* each : app.get_options()) {
    CommandReference::Option& option = command.options.emplace_back();
    for (const std::string& name : each->get_snames()) option.names.push_back("-" + name);
    for (const std::string& name : each->get_lnames()) option.names.push_back("--" + name);
    if (option.names.empty()) option.names.push_back(each->get_name());
    option.value_name = each->get_type_name();
    option.help = each->get_description();
    option.repeatable = each->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
    option.required = each->get_required();
  }
  for (const CLI::App* each : app.get_subcommands({})) command.subcommands.push_back(reference_of(*each));
  return command;
}

/// The manual page or completion script that `word` asks for, or nothing. These options are only for the build.
std::string reference_text(const CLI::App& root, std::string_view word) {
  if (word == "--internal-reference=man") return manual_sections(reference_of(root));
  if (word == "--internal-reference=bash") return bash_completion(reference_of(root));
  if (word == "--internal-reference=zsh") return zsh_completion(reference_of(root));
  return {};
}

/// Turns a write past the file size limit into a reportable error. It uses an empty handler because a recorded command
/// would inherit SIG_IGN.
void survive_file_size_limit() {
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace

/// The state that a program shares with its subcommands.
struct Command::Shared {
  CLI::App root;
  std::map<const CLI::App*, Action> actions;
  std::map<const CLI::App*, std::vector<std::string>*> trailing;

  CLI::App& chosen() { return root.get_subcommands().empty() ? root : *root.get_subcommands().front(); }
  Result<int> parse_and_act(std::vector<std::string> words);
};

Failure wrong_usage(std::string message) {
  return Failure(Error{.message = std::move(message), .is_wrong_usage = true});
}

Command::Command(const std::string& name, const std::string& description)
    : shared_(std::make_shared<Shared>()), app_(&shared_->root) {
  app_->name(name)->description(description)->formatter(std::make_shared<HelpFormatter>());
  app_->set_help_flag("-h,--help", "Show this help");
  app_->set_version_flag("--version", name + " " CFGPROF_VERSION, "Show the version");
  app_->require_subcommand(0, 1);
}

Command Command::subcommand(const std::string& name, const std::string& description) {
  return {shared_, app_->add_subcommand(name, description)};
}

void Command::option(const OptionSpec& spec, ValueHandler handler) {
  const auto handle_all = [name = spec.names, handler = std::move(handler)](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (const Result<> handled = handler(value); !handled) throw CLI::ValidationError(name, handled.error().message);
    }
    return true;
  };
  app_->add_option(spec.names, CLI::callback_t(handle_all), spec.help)
      ->type_name(spec.value_name)
      ->required(spec.required)
      ->allow_extra_args(spec.repeatable && !spec.names.starts_with('-'))
      ->multi_option_policy(spec.repeatable ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::Throw);
}

void Command::flag(const std::string& name, const std::string& help, bool& target) {
  app_->add_flag_callback(name, [&target] { target = true; }, help)->disable_flag_override();
}

bool Command::was_given(const std::string& option) const { return app_->count(option) != 0; }

void Command::trailing_command(std::vector<std::string>& words) {
  app_->prefix_command();
  shared_->trailing[app_] = &words;
}

void Command::examples(const std::string& text) { app_->footer("Examples:\n" + text); }

void Command::on_run(Action action) { shared_->actions[app_] = std::move(action); }

Result<int> Command::Shared::parse_and_act(std::vector<std::string> words) {
  while (!words.empty() && (words[0] == "help" || words[0] == "version")) {
    words.push_back("--" + words[0]);
    words.erase(words.begin());
  }
  if (!words.empty() && !words[0].starts_with('-') && !actions.contains(&root) &&
      root.get_subcommands([&](const CLI::App* each) { return each->check_name(words[0]); }).empty()) {
    return unknown_command(root, words[0]);
  }
  // Hide the words after `--` from CLI11, which would try to parse them.
  const bool takes_command = !words.empty() && std::ranges::any_of(trailing, [&](const auto& each) {
    return each.first->check_name(words[0]);
  });
  const auto dashes = takes_command ? std::ranges::find(words, "--") : words.end();
  try {
    root.parse(std::vector(std::make_reverse_iterator(dashes), words.rend()));
  } catch (const CLI::Success& help) {
    return root.exit(help);
  } catch (const CLI::ExtrasError&) {
    return unexpected_words(chosen(), root.remaining(true));
  } catch (const CLI::RequiredError& error) {
    return wrong_usage(missing_value(chosen(), error));
  } catch (const CLI::ParseError& error) {
    return wrong_usage(error.what());
  }

  if (takes_command) {
    std::vector<std::string>& command = *trailing.at(&chosen()) = chosen().remaining();
    if (!command.empty() && command[0].starts_with('-')) return unknown_option(chosen(), command[0]);
    command.insert(command.end(), command.empty() && dashes != words.end() ? dashes + 1 : dashes, words.end());
  }
  if (const auto action = actions.find(&chosen()); action != actions.end()) return action->second();
  fmt::print(stderr, "{}", root.help());
  return kExitUsage;
}

int Command::run(int argc, char** argv) {
  if (const std::string text = argc == 2 ? reference_text(*app_, argv[1]) : ""; !text.empty()) {
    fmt::print("{}", text);
    return 0;
  }
  const Result<int> status = shared_->parse_and_act({argv + std::min(argc, 1), argv + argc});
  if (status) return *status;
  if (!status.error().is_wrong_usage) {
    log_error(status.error().message);
    return kExitFailure;
  }
  const std::string subcommand = &shared_->chosen() == app_ ? "" : " " + shared_->chosen().get_name();
  log_error("{}; see `{}{} --help`", status.error().message, app_->get_name(), subcommand);
  return kExitUsage;
}

int run_main(int argc, char** argv, const std::string& name, const std::string& description,
             const std::function<void(Command&)>& define) {
  start_log(name);
  survive_file_size_limit();
  try {
    Command program(name, description);
    define(program);
    return program.run(argc, argv);
  } catch (const std::bad_alloc&) {
    log_error("out of memory; select less with --binary, --since or --function, or raise the memory limit");
    return kExitFailure;
  }
}

}  // namespace cfgprof
