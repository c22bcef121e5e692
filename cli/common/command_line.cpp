#include "common/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>

#include "common/messages.h"

namespace cfgprof {
namespace {

// Not an errno, so that no system call can be mistaken for wrong usage.
constexpr int kUsageCode = -1;

class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_size() == 0 ? "" : " " + option->get_type_name();
  }
};

}  // namespace

struct Command::Shared {
  CLI::App root;
  std::map<const CLI::App*, Action> actions;
  std::map<const CLI::App*, std::vector<std::string>*> trailing;

  CLI::App& chosen() { return root.get_subcommands().empty() ? root : *root.get_subcommands().front(); }
  Result<int> parse_and_act(std::vector<std::string> words);
};

Failure wrong_usage(std::string message) { return Failure(Error{std::move(message), kUsageCode}); }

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
  const auto take = [name = spec.names, handler = std::move(handler)](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (const Result<> taken = handler(value); !taken) throw CLI::ValidationError(name, taken.error().message);
    }
    return true;
  };
  app_->add_option(spec.names, CLI::callback_t(take), spec.help)
      ->type_name(spec.value_name)
      ->required(spec.required)
      ->multi_option_policy(spec.repeatable ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::Throw);
}

void Command::trailing_command(std::vector<std::string>& words) {
  app_->prefix_command();
  shared_->trailing[app_] = &words;
}

void Command::examples(const std::string& text) { app_->footer("Examples:\n" + text); }

void Command::on_run(Action action) { shared_->actions[app_] = std::move(action); }

Result<int> Command::Shared::parse_and_act(std::vector<std::string> words) {
  if (!words.empty() && !words[0].starts_with('-') && !actions.contains(&root) &&
      root.get_subcommands([&](const CLI::App* each) { return each->check_name(words[0]); }).empty()) {
    return wrong_usage(fmt::format("there is no command '{}'", words[0]));
  }
  // CLI11 would look inside the words after `--`.
  const bool takes_command = !words.empty() && std::ranges::any_of(trailing, [&](const auto& each) {
    return each.first->check_name(words[0]);
  });
  const auto mark = takes_command ? std::ranges::find(words, "--") : words.end();
  try {
    root.parse(std::vector(std::make_reverse_iterator(mark), words.rend()));
  } catch (const CLI::Success& help) {
    return root.exit(help);
  } catch (const CLI::ParseError& error) {
    return wrong_usage(error.what());
  }

  if (takes_command) {
    std::vector<std::string>& command = *trailing.at(&chosen()) = chosen().remaining();
    if (!command.empty() && command[0].starts_with('-')) return wrong_usage("there is no option " + command[0]);
    command.insert(command.end(), command.empty() && mark != words.end() ? mark + 1 : mark, words.end());
  }
  if (const auto action = actions.find(&chosen()); action != actions.end()) return action->second();
  fmt::print(stderr, "{}", root.help());
  return kExitUsage;
}

int Command::run(int argc, char** argv) {
  const Result<int> status = shared_->parse_and_act({argv + std::min(argc, 1), argv + argc});
  if (status) return *status;
  if (status.error().system_code != kUsageCode) {
    report_error(status.error().message);
    return kExitFailure;
  }
  const std::string subcommand = &shared_->chosen() == app_ ? "" : " " + shared_->chosen().get_name();
  report_error(fmt::format("{}; see `{}{} --help`", status.error().message, app_->get_name(), subcommand));
  return kExitUsage;
}

}  // namespace cfgprof
