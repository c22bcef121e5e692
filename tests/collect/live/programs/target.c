// Carries out its arguments as steps. Times are CPU milliseconds.
//
//   spin MS            computes in this program
//   plugin PATH MS     loads a library, computes in it and unloads it; fails if it lands elsewhere than the last one
//   many N PATH        runs PATH N times in turn, each for a fraction of a millisecond
//   brood N            computes for a fraction of a millisecond and forks a child that ends at once, N times on one CPU
//   brief N MS         starts N threads in turn, each of which computes for MS
//   kernel MS          makes system calls that keep the kernel busy
//   wait               writes a byte to standard output and reads one from standard input
//   device             maps memory that the kernel may mark as a device's: the first page of an event's ring
//   map PATH           maps the first page of a file or device
//   bind FROM TO       mounts FROM over TO, in a mount namespace of its own
//   threads N          the remaining steps run in N new threads
//   leave              the main thread ends, and then they run in another
//   fork               they run in a child
//   exec PATH          they run in another program
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static void* run(void* steps);

static void plugin(const char* path, long milliseconds) {
  static _Thread_local void* earlier;
  void* library = dlopen(path, RTLD_NOW);
  if (!library) errx(1, "%s", dlerror());
  void* entry = dlsym(library, "plugin_spin");
  if (earlier && entry != earlier) errx(1, "the address was not reused");
  earlier = entry;
  ((void (*)(long))entry)(milliseconds * 1000);
  dlclose(library);
}

static void map(int descriptor) {
  if (mmap(NULL, 4096, PROT_READ, MAP_SHARED, descriptor, 0) == MAP_FAILED) err(1, "mmap");
}

static int open_event(void) {
  struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .size = sizeof attr, .config = PERF_COUNT_SW_DUMMY};
  return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static void await(pid_t child) {
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) errx(1, "a child failed");
}

static void many(int count, const char* path) {
  while (count-- > 0) {
    const pid_t child = vfork();
    if (child == 0) _exit(execl(path, path, "spin", "0.4", NULL));
    await(child);
  }
}

static void brood(int count) {
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(sched_getcpu(), &here);
  if (sched_setaffinity(0, sizeof here, &here)) err(1, "sched_setaffinity");
  while (count-- > 0) {
    spin(300);
    const pid_t child = fork();
    if (child == 0) _exit(0);
    await(child);
  }
}

static void threads(int count, char** steps) {
  pthread_t started[count];
  for (int i = 0; i < count; ++i) pthread_create(&started[i], NULL, run, steps);
  for (int i = 0; i < count; ++i) pthread_join(started[i], NULL);
}

static void* spin_briefly(void* microseconds) {
  spin(*(long*)microseconds);
  return NULL;
}

static void brief(int count, long microseconds) {
  while (count-- > 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, spin_briefly, &microseconds);
    pthread_join(thread, NULL);
  }
}

static void kernel(long milliseconds) {
  char bytes[1 << 16];
  for (const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) {
    if (getrandom(bytes, sizeof bytes, 0) < 0) err(1, "getrandom");
  }
}

static pthread_t main_thread;

static void* outlive_main(void* steps) {
  pthread_join(main_thread, NULL);
  return run(steps);
}

static void* run(void* steps) {
  for (char** next = steps; *next;) {
    const char* step = *next++;
    if (!strcmp(step, "spin")) {
      spin((long)(atof(*next++) * 1000));
    } else if (!strcmp(step, "plugin")) {
      plugin(next[0], atol(next[1]));
      next += 2;
    } else if (!strcmp(step, "many")) {
      many(atoi(next[0]), next[1]);
      next += 2;
    } else if (!strcmp(step, "brood")) {
      brood(atoi(*next++));
    } else if (!strcmp(step, "brief")) {
      brief(atoi(next[0]), (long)(atof(next[1]) * 1000));
      next += 2;
    } else if (!strcmp(step, "kernel")) {
      kernel(atol(*next++));
    } else if (!strcmp(step, "wait")) {
      char byte = 0;
      if (write(1, &byte, 1) != 1 || read(0, &byte, 1) != 1) exit(1);
    } else if (!strcmp(step, "device")) {
      map(open_event());
    } else if (!strcmp(step, "map")) {
      map(open(*next++, O_RDONLY));
    } else if (!strcmp(step, "bind")) {
      if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)) err(1, "unshare");
      if (mount(next[0], next[1], NULL, MS_BIND, NULL)) err(1, "mount");
      next += 2;
    } else if (!strcmp(step, "threads")) {
      threads(atoi(*next), next + 1);
      break;
    } else if (!strcmp(step, "leave")) {
      pthread_t worker;
      main_thread = pthread_self();
      pthread_create(&worker, NULL, outlive_main, next);
      pthread_exit(NULL);
    } else if (!strcmp(step, "fork")) {
      const pid_t child = fork();
      if (child == 0) continue;
      await(child);
      break;
    } else if (!strcmp(step, "exec")) {
      execv(*next, next);
      err(1, "%s", *next);
    } else {
      errx(2, "unknown step %s", step);
    }
  }
  return NULL;
}

int main(int argc, char** argv) {
  (void)argc;
  run(argv + 1);
}
