// One function for each shape of control flow. Linked with second_file.c.
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, used))

volatile int sink;
int in_second_file(int value);

KEEP int leaf(int value) { return value * 3 + sink; }

KEEP int loop(int count) {
  do sink = count;
  while (sink > 7);
  return count;
}

KEEP int table(int choice) {
  switch (choice) {
    case 10:
      return leaf(1) + 2;
    case 11:
      return leaf(sink) * 3;
    case 12:
      return leaf(2) ^ sink;
    case 13:
      return leaf(3) - sink;
    case 14:
      return leaf(4) / 7;
    case 15:
      return leaf(5) << 4;
    default:
      return -1;
  }
}

KEEP int threaded(const unsigned char* code) {
  static const void* const labels[] = {&&add, &&triple, &&store, &&stop};
  int value = 0;
  goto* labels[*code++];
add:
  value += sink;
  goto* labels[*code++];
triple:
  value *= 3;
  goto* labels[*code++];
store:
  sink = value;
  goto* labels[*code++];
stop:
  return value;
}

KEEP int tail(int value) { return leaf(value + 1); }

KEEP int tail_to_import(const char* text) { return puts(text); }

KEEP void die(int status) {
  sink = status;
  exit(status);
}

KEEP __attribute__((cold)) void complain(int value) { sink = value; }

static KEEP int work(int value) {
  if (value == 12345) {
    complain(value);
    complain(leaf(value));
    sink = 1;
  }
  return leaf(value) + value;
}

int main(int count, char** arguments) { return work(count) + in_second_file(count) + tail_to_import(arguments[0]); }
