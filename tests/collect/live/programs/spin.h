#pragma once

#include <time.h>

// Tells the tests which build a sampled file holds.
__attribute__((used)) static const char marker[] = "build-marker:" BUILD;

static long cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void spin(long microseconds) {
  const long end = cpu_microseconds() + microseconds;
  while (cpu_microseconds() < end) {
    for (volatile int turn = 0; turn < 50000; ++turn) {
    }
  }
}
