// Usage: chains SECONDS. Two functions follow equally many pointers, all in the nearest cache and TLB. One's lie in a
// single page, and the other's in a page each.
#include <stdlib.h>
#include <time.h>

enum { kLinks = 48, kHops = 100000, kLine = 64 / sizeof(void*), kPage = 4096 / sizeof(void*) };

static void** chain(size_t stride) {
  void** links = aligned_alloc(4096, (kLinks + 1) * 4096UL);
  for (size_t i = 0; i < kLinks; ++i) links[i * stride] = &links[(i + 1) % kLinks * stride];
  return links;
}

__attribute__((noipa)) void** follow_near(void** link) {
  for (int i = 0; i < kHops; ++i) link = *link;
  return link;
}

__attribute__((noipa)) void** follow_far(void** link) {
  for (int i = 0; i < kHops; ++i) link = *link;
  return link;
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? atof(argv[1]) : 1;
  void** near = chain(kLine);
  void** far = chain(kPage + kLine);
  while (clock() < seconds * CLOCKS_PER_SEC) {
    near = follow_near(near);
    far = follow_far(far);
  }
  return near == far;
}
