#pragma once

#include <string_view>

namespace cfgprof {

/// Whether the function of this name in the C or C++ run-time library never returns.
bool import_never_returns(std::string_view symbol);
/// The same for a function in the file itself, where a name such as `err` may mean anything.
bool local_never_returns(std::string_view symbol);
bool go_function_never_returns(std::string_view name);
/// Whether the function ends the program unless its first argument is zero, as error(3) does.
bool exits_with_first_argument(std::string_view symbol);

}  // namespace cfgprof
