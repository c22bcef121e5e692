#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/recover/program.h"

namespace cfgprof::test {

/// Runs `command`, split at spaces, with `-o` and these files of programs/ added. Returns the path of the result, which
/// is built only once and lasts as long as the test program.
std::string built(const std::string& command, const std::vector<std::string>& sources);
/// Builds shapes.c and second_file.c.
std::string built_shapes(const std::string& command);
/// A copy without symbols, whose name ends in ".stripped".
std::string stripped(const std::string& path);
std::string content_of(const std::string& path);

Result<Program> open_program(const std::string& path);
std::vector<FunctionId> functions_named(const Program& program, std::string_view name);
/// The graph of the only function of that name.
Cfg cfg_named(const Program& program, std::string_view name);

/// Describes the first invariant that the graph breaks; empty if it is well formed.
std::string flaw_of(const Program& program, FunctionId id, const Cfg& cfg);

}  // namespace cfgprof::test
