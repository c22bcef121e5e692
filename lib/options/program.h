#pragma once

#include <functional>
#include <string>

#include "options/command_line.h"

namespace cfgprof {

/// Starts logging, has `define` add the program's options and actions, runs it, and returns the exit status.
int run_main(int argc, char** argv, const std::string& name, const std::string& description,
             const std::function<void(Command&)>& define);

}  // namespace cfgprof
