// A second static `work`, and a caller that the compiler cannot tell that `die` never returns.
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

int twin(int value) { return work(value) + 1; }

int doomed(int value) {
  die(value);
  return sink;
}
