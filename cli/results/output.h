#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "analysis/recover/program.h"
#include "base/progress.h"
#include "cli/options/output_options.h"
#include "model/profile/profile.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// Calls `run` with the command's result directed to the `-o` file. The file is opened first, before the process gives
/// up its rights. Without one, the result goes to standard output.
Result<int> run_with_output(const OutputChoice& choice, const std::function<Result<int>()>& run);

/// Writes the command's whole result, and returns the exit status 0.
Result<int> write_result(std::string_view text);

/// Turns colour on, and sets the width, if the result goes to a terminal.
ViewOptions fitted_to_output(ViewOptions options);

/// A progress line that appears only on a terminal, and only once the work has taken a moment.
Progress terminal_progress();

/// Writes the profiles of many functions as the command's result. The JSON is streamed, so it is never all in memory.
/// `profile` runs on all CPUs. `after_each`, if given, runs on the calling thread, and can stop the output by failing.
Result<int> write_json_profiles(const ProfileContext& context, const Program& program,
                                std::span<const FunctionId> functions, HeatScale heat,
                                const std::function<Result<FunctionProfile>(FunctionId)>& profile,
                                const std::function<Result<>()>& after_each = {});

}  // namespace cfgprof
