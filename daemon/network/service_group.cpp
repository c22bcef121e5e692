#include "daemon/network/service_group.h"

#include <grp.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace cfgprof {

bool runs_as_service() {
  if (std::getenv("STATE_DIRECTORY") != nullptr) return true;
  group entry{};
  group* known = nullptr;
  std::array<char, 16'384> text{};
  ::getgrnam_r("cfgprof", &entry, text.data(), text.size(), &known);
  return known != nullptr && known->gr_gid == ::getegid();
}

}  // namespace cfgprof
