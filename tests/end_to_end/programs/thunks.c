// Calls and returns that retpolines turn into thunks.
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, used))

int (*volatile chosen)(const char*) = puts;

KEEP int leaf(int value) { return value * 3; }

KEEP int through_pointer(const char* text) { return chosen(text); }

KEEP int caller(const char* text) { return leaf(through_pointer(text) + chosen(text) + puts(text)) + 1; }

int main(int count, char** arguments) {
  if (count > 5) abort();
  return caller(arguments[0]);
}
