#pragma once

#include <span>
#include <string>

#include "model/profile/profile.h"
#include "output/json/json_writer.h"

namespace cfgprof {

/// A function's `patches`, `source`, `lines`, `calls` and `findings` as text to append to its object, each after a
/// comma. Those that are empty are left out.
std::string details_json(const FunctionProfile& function);

void write_findings(JsonWriter& json, std::span<const Finding> findings);

// These write fields of the current object, which several documents share.
void write_skipped(JsonWriter& json, std::span<const SkippedFunction> skipped);
void write_measure(JsonWriter& json, const Measure& measure);
void write_function_name(JsonWriter& json, const FunctionName& function);

}  // namespace cfgprof
