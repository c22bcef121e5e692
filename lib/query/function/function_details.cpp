#include "query/function/function_details.h"

#include "analysis/derive/line_counts.h"
#include "analysis/derive/loop_trips.h"
#include "analysis/findings/findings.h"
#include "query/catalogue/build_code.h"
#include "query/findings/own_caller.h"

namespace cfgprof {

FunctionDetails::FunctionDetails(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search,
                                 CallFinder calls)
    : debug_info_(open_debug_info(image, paths, search)),
      files_(search, debug_info_ ? image.module().build_id : ""),
      calls_(std::move(calls)) {}

void FunctionDetails::add_to(FunctionProfile& function) {
  if (debug_info_) {
    function.source = debug_info_->map(function.cfg.instructions);
    function.lines = files_.with_text(*debug_info_, function.source, count_lines(function));
  }
  calls_.add_calls(function);
  function.trips = trips_of_loops(function);
  if (build_ != nullptr) add_times_and_findings(function);
}

void FunctionDetails::add_times_and_findings(FunctionProfile& shown) {
  const Fitting fitting = times_->fitting();
  if (fitting == Fitting::WithOthers) {
    TimeInFunction time = times_->time_in(*build_, shown, fitting);
    for (CallProfile& call : shown.calls) {
      const auto timed = time.calls.find(call.at);
      if (timed != time.calls.end()) call.time_share = std::min(timed->second.below.seconds / time.all_seconds, 1.0);
    }
    if (debug_info_ && may_have_findings(shown, time))
      time.own_caller = own_caller_of(*build_, shown, *times_, *debug_info_);
    shown.findings = findings_of(shown, time);
    return;
  }
  const std::optional<FunctionId> id = build_->program().function_at(shown.cfg.address);
  if (!id || shown.share < kMinShareAtStake) return;
  Result<FunctionProfile> alone = build_->profile(*id, fitting);
  if (!alone) return;
  alone->source = shown.source;
  calls_.add_calls(*alone);
  shown.findings = findings_of(*alone, times_->time_in(*build_, *alone, fitting));
}

std::string FunctionDetails::why_no_source() const {
  if (!debug_info_) return debug_info_.error().message;
  if (debug_info_->stored_lines() != nullptr) {
    return "this build's debug file is gone, and the database has lines only for sampled functions that had some; give "
           "a file of the build with --binary, or its debug file's folder with --debug-dir";
  }
  if (debug_info_->is_from_go_tables()) {
    return "Go's tables have no lines for this function; for C code, keep the DWARF, or give --debug-dir";
  }
  if (!debug_info_->owner()) return "the runtime gave no source lines for this function";
  return fmt::format("the DWARF in {} has no lines for this function; compile its file with -g", debug_info_->path());
}

}  // namespace cfgprof
