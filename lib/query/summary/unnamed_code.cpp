#include "query/summary/unnamed_code.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace cfgprof {
namespace {

constexpr double kMinUnnamedShare = 0.05;
constexpr std::size_t kMaxAdvisedCommands = 3;

struct JitRuntime {
  std::array<std::string_view, 3> files;  // its programs and libraries, without their versions
  std::string_view advice;
};

/// CPython comes last: it has next to no code of its own to name, so a runtime that it embeds is the likelier cause.
constexpr std::array kJitRuntimes{
    JitRuntime{{"node", "nodejs", "libnode"},
               "start node with --perf-prof for names and graphs, or with --perf-basic-prof for names alone"},
    JitRuntime{{"deno", "d8", "libv8"},
               "give V8 the flag --perf-prof for names and graphs, or --perf-basic-prof for names alone"},
    JitRuntime{{"java", "libjvm"},
               "run `jcmd PID Compiler.perfmap` while it is recorded, or start the JVM with "
               "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit; its stacks need -XX:+PreserveFramePointer"},
    JitRuntime{{"dotnet", "libcoreclr", "libclrjit"}, "start .NET with DOTNET_PerfMapEnabled=1"},
    JitRuntime{{"luajit", "libluajit"}, "build LuaJIT with -DLUAJIT_USE_PERFTOOLS"},
    JitRuntime{{"python", "libpython"},
               "start Python 3.12 or later with -X perf; a library that compiles code needs a switch of its own"}};

/// Whether the file is `wanted`, perhaps with a version or an ending: `python3.12`, `libluajit-5.1.so.2`.
bool is_runtime_file(std::string_view file, std::string_view wanted) {
  if (wanted.empty() || !file.starts_with(wanted)) return false;
  file.remove_prefix(wanted.size());
  return file.substr(0, file.find(".so")).find_first_not_of("0123456789.-") == std::string_view::npos;
}

/// Knows a command's runtime by its name, or else by the builds that it ran, since a service often has its own name.
std::string_view advice_for_command(const Catalogue& catalogue, const std::string& command) {
  Selection selection = catalogue.query().selection;
  if (!command.empty()) selection.labels["command"] = command;
  const std::vector<StoredBuild> builds = catalogue.database()->builds(selection).value_or(std::vector<StoredBuild>());
  std::vector<std::string_view> files{command};
  for (const StoredBuild& build : builds) {
    if (build.summary.seen) files.push_back(build.summary.module.name());
  }
  for (const JitRuntime& runtime : kJitRuntimes) {
    if (std::ranges::find_first_of(files, runtime.files, is_runtime_file) != files.end()) return runtime.advice;
  }
  return "have its runtime write a perf map, /tmp/perf-PID.map, or a jitdump";
}

}  // namespace

std::vector<std::string> unnamed_code_notes(const Catalogue& catalogue) {
  std::vector<std::string> notes;
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  const auto unnamed = std::ranges::find(builds, ModuleKind::Anonymous,
                                         [](const StoredBuild& each) { return each.summary.module.kind; });
  if (unnamed == builds.end() || catalogue.share_of(*unnamed) < kMinUnnamedShare) return notes;

  // If a query fails, the advice is only more general.
  std::vector<LabelSummary> commands =
      catalogue.database()
          ->labels(catalogue.query().selection, std::vector{unnamed->summary.module.identity})
          .value_or(std::vector<LabelSummary>());
  std::erase_if(commands, [](const LabelSummary& label) { return label.key != "command"; });
  if (commands.empty()) commands.emplace_back();
  std::ranges::stable_sort(commands, std::greater(), &LabelSummary::samples);
  for (const LabelSummary& command : std::span(commands).first(std::min(commands.size(), kMaxAdvisedCommands))) {
    if (command.samples < commands.front().samples / 10) break;
    const std::string_view advice = advice_for_command(catalogue, command.value);
    notes.push_back(fmt::format("to name the [anonymous code]{}, {}",
                                command.value.empty() ? "" : " of " + printable(command.value), advice));
  }
  return notes;
}

}  // namespace cfgprof
