#include "daemon/network/service_group.h"

#include <grp.h>
#include <unistd.h>

#include <cstdlib>

namespace cfgprof {

bool runs_as_service() {
  if (std::getenv("STATE_DIRECTORY") != nullptr) return true;
  const group* known = ::getgrnam("cfgprof");
  return known != nullptr && known->gr_gid == ::getegid();
}

}  // namespace cfgprof
