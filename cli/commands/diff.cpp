#include <charconv>
#include <memory>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/output_options.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "options/values.h"
#include "output/flame/flame_views.h"
#include "output/json/documents.h"
#include "output/shared/diff_tables.h"
#include "output/text/tables.h"
#include "query/diff/comparison.h"
#include "query/function/for_each_function.h"
#include "web/diff/diff_html.h"

namespace cfgprof {
namespace {

enum class DiffFormat : std::uint8_t { Text, Html, Svg, Json };

Choices<DiffFormat> formats() {
  return {{"text", DiffFormat::Text}, {"html", DiffFormat::Html}, {"svg", DiffFormat::Svg}, {"json", DiffFormat::Json}};
}

struct DiffSettings {
  SideQuery before;
  SideQuery after;
  Query shared;
  std::optional<DiffFormat> format;
  bool flame = false;
  OutputChoice output;
};

std::optional<double> positive_number(std::string_view text) {
  const std::string digits = tidied(text);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const bool valid = error == std::errc() && end == digits.data() + digits.size() && number >= 1e-9 && number <= 1e18;
  return valid ? std::optional(number) : std::nullopt;
}

Result<> set_requests(DiffSettings& settings, std::string_view text) {
  const std::size_t comma = text.find(',');
  settings.before.requests = positive_number(text.substr(0, comma));
  if (comma != std::string_view::npos) settings.after.requests = positive_number(text.substr(comma + 1));
  if (settings.before.requests && settings.after.requests) return {};
  return fail("'{}' is not two positive numbers with one comma, such as 12000,15500", text);
}

Result<DiffFormat> format_of(const DiffSettings& settings) {
  const std::string extension = extension_of(settings.output.path);
  const DiffFormat format =
      settings.format.value_or(formats()(extension == "htm" ? "html" : extension).value_or(DiffFormat::Text));
  const bool is_dot = !settings.format && (extension == "dot" || extension == "gv");
  if (settings.flame && (is_dot || format == DiffFormat::Json))
    return wrong_usage("--flame is written as text, html or svg");
  if (is_dot || (format == DiffFormat::Svg && !settings.flame)) {
    return wrong_usage("a diff is written as text, html or json, and with --flame as svg");
  }
  return format;
}

Result<std::string> render_diff(const Diff& diff, DiffFormat format) {
  switch (format) {
    case DiffFormat::Html:
      return diff_html(diff);
    case DiffFormat::Svg:
      return flame_svg(*diff.flame, diff_summary(diff));
    case DiffFormat::Json:
      return diff_json(diff);
    case DiffFormat::Text:
      break;
  }
  const ViewOptions view = fitted_to_output({});
  return diff.flame ? flame_change_text(diff, view) : diff_text(diff, view);
}

Result<int> show_diff(const DiffSettings& settings, DiffFormat format) {
  DiffParts parts = format == DiffFormat::Html ? DiffParts::WithFlame : DiffParts::WithoutFlame;
  if (settings.flame) parts = DiffParts::NeedsFlame;
  ASSIGN_OR_RETURN(const Diff diff, compare(settings.before, settings.after, parts, terminal_progress()));
  for (const std::string& note : diff.notes) log_note(note);
  warn_of_skipped(diff.skipped);
  return render_diff(diff, format).and_then(write_result);
}

Result<int> run_diff(DiffSettings& settings) {
  const Timestamp now = std::chrono::system_clock::now();
  for (SideQuery* side : {&settings.before, &settings.after}) {
    Result<Query> query = parse_side(side->name, settings.shared, now);
    if (!query) return wrong_usage(fmt::format("in '{}': {}", side->name, query.error().message));
    side->query = std::move(*query);
  }
  ASSIGN_OR_RETURN(const DiffFormat format, format_of(settings));
  return run_confined({.queries = {settings.before.query, settings.after.query},
                       .output = settings.output,
                       .runs_programs = format == DiffFormat::Html},
                      [&] { return show_diff(settings, format); });
}

}  // namespace

void add_diff_command(Command& program) {
  const auto settings = std::make_shared<DiffSettings>();
  Command command = program.subcommand("diff", "Show which branches and functions changed, beyond sampling noise");
  command.option({.names = "BEFORE",
                  .help = "A database file, or selectors such as build=ab12,since=2h or label.version=1.4",
                  .required = true},
                 settings->before.name, parse_side_text);
  command.option({.names = "AFTER", .help = "Another database file, or other selectors", .required = true},
                 settings->after.name, parse_side_text);
  add_query_options(command, settings->shared);
  add_debug_option(command, settings->shared.debug);
  command.option({"--per", "N,M", "Divide each side's CPU time by its number of requests"},
                 [settings](const std::string& text) { return set_requests(*settings, text); });
  command.flag("--flame", "Show the stacks whose time changed, as a flame graph", settings->flame);
  command.option({"--format", formats().words(), "The output format [from -o's extension, else text]"},
                 settings->format, formats());
  add_output_option(command, settings->output);
  command.examples(
      "  cfgprof diff old.db new.db\n"
      "  cfgprof diff old.db new.db --flame -o change.svg\n"
      "  cfgprof diff label.version=1.4 label.version=1.5 --per 12000,15500 -o diff.html\n"
      "  cfgprof diff since=2h,until=1h since=1h");
  command.on_run([settings] { return run_diff(*settings); });
}

}  // namespace cfgprof
