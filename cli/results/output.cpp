#include "cli/results/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include "base/files/audience.h"
#include "base/files/output_file.h"
#include "base/log.h"
#include "base/process/environment.h"
#include "output/json/profile_json.h"
#include "query/function/for_each_function.h"

namespace cfgprof {
namespace {

bool is_capable_terminal(int descriptor) { return ::isatty(descriptor) == 1 && environment("TERM") != "dumb"; }

std::optional<OutputFile> chosen_file;

Result<OutputFile> take_output() {
  if (!chosen_file) return OutputFile::open("-", {});
  return *std::exchange(chosen_file, std::nullopt);
}

}  // namespace

Result<int> run_with_output(const OutputChoice& choice, const std::function<Result<int>()>& run) {
  if (!choice.is_standard_output()) {
    RETURN_IF_ERROR(check_replacement(choice));
    ASSIGN_OR_RETURN(chosen_file, OutputFile::open(choice.path, audience_of_shown_files()));
  }
  Result<int> status = run();
  chosen_file.reset();  // discards a file that was never written
  return status;
}

Result<int> write_result(std::string_view text) {
  show_status_line("");
  ASSIGN_OR_RETURN(OutputFile file, take_output());
  RETURN_IF_ERROR(file.write(text));
  RETURN_IF_ERROR(file.commit(audience_of_shown_files()));
  return 0;
}

ViewOptions fitted_to_output(ViewOptions options) {
  if (chosen_file || !is_capable_terminal(STDOUT_FILENO)) return options;
  options.colour = environment("NO_COLOR").empty();
  if (winsize size{}; ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) options.columns = size.ws_col;
  return options;
}

Progress terminal_progress() {
  using Clock = std::chrono::steady_clock;
  using std::chrono::milliseconds;
  return [shown = is_capable_terminal(STDERR_FILENO), next = Clock::now() + milliseconds(400)](
             std::string_view what, std::uint64_t done, std::uint64_t total) mutable {
    if (shown && done == total) show_status_line("");
    if (!shown || done == total || Clock::now() < next) return;
    next = Clock::now() + milliseconds(100);
    show_status_line(fmt::format("{}: {} of {}", what, done, total));
  };
}

Result<int> write_json_profiles(const ProfileContext& context, const Program& program,
                                std::span<const FunctionId> functions, HeatScale heat,
                                const std::function<Result<FunctionProfile>(FunctionId)>& profile,
                                const std::function<Result<>()>& after_each) {
  ASSIGN_OR_RETURN(OutputFile file, take_output());
  RETURN_IF_ERROR(file.write(profile_json_head(context)));
  const auto render = [&](FunctionId id) {
    return profile(id).map([&](const FunctionProfile& function) { return function_json(function, heat); });
  };
  bool is_first = true;
  const auto emit = [&](const std::string& json) -> Result<> {
    if (after_each) RETURN_IF_ERROR(after_each());
    if (!std::exchange(is_first, false)) RETURN_IF_ERROR(file.write(",\n"));
    return file.write(json);
  };
  ASSIGN_OR_RETURN(const auto skipped, for_each_function(program, functions, render, emit, terminal_progress()));
  warn_of_skipped(skipped);
  RETURN_IF_ERROR(file.write(profile_json_tail(skipped)));
  RETURN_IF_ERROR(file.commit(audience_of_shown_files()));
  return 0;
}

}  // namespace cfgprof
