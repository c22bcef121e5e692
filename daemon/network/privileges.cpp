#include "daemon/network/privileges.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/confinement/privileges.h"
#include "base/confinement/seccomp_filters.h"
#include "base/files/file.h"
#include "base/files/private_file.h"

namespace cfgprof {

Result<> become_unprivileged(const char* name, const std::string& database) {
  ::setsid();  // Ctrl-C is for the collector, whose last flush is still to be shipped
  ::prctl(PR_SET_NAME, name);
  if (const auto score = open_file("/proc/self/oom_score_adj", O_WRONLY)) std::ignore = write_all(score->get(), "500");
  KeptPrivileges kept;
  if (::geteuid() == 0) kept.user = owner_of_private_file(database);
  return drop_privileges(kept).and_then(refuse_tracing_calls);
}

}  // namespace cfgprof
