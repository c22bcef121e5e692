// A second static `work`, and a caller of `die` for which the compiler cannot see that `die` never returns.
extern volatile int sink;
int leaf(int value);
void die(int status);
__attribute__((cold)) void complain(int value);

static __attribute__((noinline, used)) int work(int value) {
  if (value == 54321) {
    complain(value);
    complain(leaf(value));
    sink = 2;
  }
  return leaf(value) - value;
}

int in_second_file(int value) { return work(value) + 1; }

int calls_die(int value) {
  die(value);
  return sink;
}
