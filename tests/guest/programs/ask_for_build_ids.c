// Usage: ask_for_build_ids COMMAND...
//
// Runs the command while an event on each CPU asks for mappings with build-ids, as a recent `perf record -a` does.
#define _GNU_SOURCE
#include <err.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kRingPages = 1 + 16 };

int main(int argc, char** argv) {
  if (argc < 2) errx(2, "usage: ask_for_build_ids COMMAND...");
  struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                 .size = sizeof attr,
                                 .config = PERF_COUNT_SW_DUMMY,
                                 .mmap = 1,
                                 .mmap2 = 1,
                                 .build_id = 1};
  for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); ++cpu) {
    const int event = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
    if (event < 0) err(1, "perf_event_open");
    // The kernel sets the flag only in a record that it has room for.
    if (mmap(NULL, kRingPages * getpagesize(), PROT_READ, MAP_SHARED, event, 0) == MAP_FAILED) err(1, "mmap");
  }
  if (fork() == 0) {
    execvp(argv[1], argv + 1);
    err(1, "%s", argv[1]);
  }
  int status = 1;
  wait(&status);
  return status != 0;
}
