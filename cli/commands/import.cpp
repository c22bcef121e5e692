#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "base/log.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/results/output.h"
#include "collect/aggregate/aggregator.h"
#include "ingest/import/import_recording.h"
#include "options/collect_options.h"
#include "options/values.h"

namespace cfgprof {
namespace {

/// Ctrl-C ends `perf record -o - | cfgprof import -`, and reaches both programs. So ignore the first, to read the rest
/// of the pipe. A second one stops the import.
void ignore_first_interrupt() {
  struct stat input{};
  struct sigaction action{};
  if (::fstat(STDIN_FILENO, &input) != 0 || !S_ISFIFO(input.st_mode)) return;
  if (::sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  ::sigaction(SIGINT, &action, nullptr);
}

std::string summary(const Imported& imported, const std::string& database) {
  std::string text = fmt::format("{} samples", imported.samples);
  if (!imported.is_new) return text + fmt::format(", which {} holds already; none added", database);
  text += fmt::format(": kept {} with {} taken branches in {}", imported.totals.kept, imported.branches, database);
  NamedCounts dropped = imported.totals.dropped;
  const auto lost = dropped.extract(std::string(name_of(DropReason::Lost)));
  std::string_view separator = "; dropped";
  for (const auto& [reason, count] : dropped)
    text += fmt::format("{} {} {}", std::exchange(separator, ","), count, reason);
  if (lost) text += fmt::format("; {} more were lost while recording", lost.mapped());
  return text;
}

Result<int> run_import(const ImportOptions& settings, ReservedSideDatabase& side) {
  if (settings.recording == "-" && ::isatty(STDIN_FILENO) != 0)
    return wrong_usage("standard input is a terminal; name a file, or pipe one in");
  ASSIGN_OR_RETURN(const Imported imported, import_recording(settings, side, terminal_progress()));
  // Scripts read the count at the start of the line, so the program's name is not put before it.
  show_status_line("");
  std::ignore = write_all(STDERR_FILENO, printable(summary(imported, settings.database)) + '\n');
  return 0;
}

}  // namespace

void add_import_command(Command& program) {
  const auto settings = std::make_shared<ImportOptions>(ImportOptions{.database = std::string(kDefaultDatabase)});
  Command command = program.subcommand("import", "Add a perf or simpleperf recording to the database");
  command.option({.names = "FILE", .help = "A perf.data file, or - for standard input", .required = true},
                 settings->recording, parse_text);
  command.option({"--db", "FILE", "The database to append to [./cfgprof.db]"}, settings->database, parse_text);
  command.option({"--binary", "ELF", "A recorded program or library that is not at its recorded path", true},
                 [&binaries = settings->binaries](const std::string& text) -> Result<> {
                   ASSIGN_OR_RETURN(binaries.emplace_back(), parse_text(text));
                   return {};
                 });
  command.option({"--kallsyms", "FILE", "The recorded kernel's symbols, if it is not this machine's"},
                 settings->kernel_symbols.given, parse_text);
  command.option({"--label", "KEY=VALUE", "Label the samples, so that they can be selected later", true},
                 [&labels = settings->labels](const std::string& text) { return add_label(labels, text); });
  command.examples(
      "  cfgprof import perf.data\n"
      "  cfgprof import --binary build/server --label version=1.4 perf.data\n"
      "  perf record -b -o - -- gzip -k big.txt | cfgprof import -");
  command.on_run([settings] {
    if (settings->recording == "-") ignore_first_interrupt();
    if (Result<FileDescriptor> running = open_regular_file("/proc/kallsyms")) {
      settings->kernel_symbols.running = std::make_shared<FileDescriptor>(std::move(*running));
    }
    ReservedSideDatabase side(settings->database);
    return run_confined({.written_database = settings->database, .may_download = false},
                        [&] { return run_import(*settings, side); });
  });
}

}  // namespace cfgprof
