#include "base/result.h"

#include <system_error>

namespace cfgprof {

Failure fail_with_code(int system_code, const std::string& what) {
  return Failure(Error{what + (what.empty() ? "" : ": ") + std::generic_category().message(system_code), system_code});
}

}  // namespace cfgprof
