// Serves kRequests requests. Each is read, checked and answered, and one in eight is also looked up in a file.

#include <fcntl.h>
#include <unistd.h>

enum { kRequests = 12000000, kBytes = 96 };

static int input, output;
static unsigned char request[kBytes];
static unsigned long state = 1;
static volatile long sink;

__attribute__((noipa)) void take_request(void) { sink = read(input, request, kBytes); }

__attribute__((noipa)) void check_request(void) {
  for (int index = 0; index < kBytes; ++index) sink += request[index];
}

__attribute__((noipa)) void look_up(void) { sink = pread(input, request, kBytes, 0); }

__attribute__((noipa)) void answer(void) { sink = write(output, request, kBytes); }

__attribute__((noipa)) void serve(void) {
  take_request();
  check_request();
  state = state * 6364136223846793005 + 1442695040888963407;
  if (state >> 61 == 0) look_up();
  check_request();
  answer();
  sink = 0;
}

int main(void) {
  input = open("/dev/zero", O_RDONLY);
  output = open("/dev/null", O_WRONLY);
  for (long served = 0; served < kRequests; ++served) serve();
}
