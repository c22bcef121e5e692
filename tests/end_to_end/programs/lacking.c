// Usage: lacking landlock|tmpfile COMMAND...
// Runs a command as if the kernel had no Landlock, or the file system no O_TMPFILE.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 3) return 125;
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  const int refused = strcmp(argv[1], "landlock") == 0
                          ? seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0)
                          : seccomp_rule_add(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), SCMP_SYS(openat), 1,
                                             SCMP_A2(SCMP_CMP_MASKED_EQ, O_TMPFILE, O_TMPFILE));
  if (refused != 0 || seccomp_load(filter) != 0) return 125;
  execvp(argv[2], argv + 2);
  return 127;
}
