#pragma once

#include <functional>
#include <string>

#include "options/command_line.h"

namespace cfgprof {

/// The whole of `main`, for the program whose options and actions `define` adds.
int run_main(int argc, char** argv, const std::string& name, const std::string& description,
             const std::function<void(Command&)>& define);

}  // namespace cfgprof
