// Usage: device_bait MEMORY USE WHEN MILLISECONDS
//
// Lures look-ahead into memory that the program itself never touches. A trace does not see a store through a second
// mapping, so only traces take the path to it. One that finds anything but zeros there ends at a fault.
//
//   MEMORY  plain    ordinary memory, to show that the bait works
//           rom      the firmware, through /dev/mem (VM_IO and VM_PFNMAP)
//           ring     the ring of a packet socket that receives nothing (VM_MIXEDMAP)
//   USE     load     traces load from it
//           jump     they jump into it
//           slide    they run into it from the page before
//   WHEN    held     it is mapped throughout
//           swapped  it takes turns at one address with as many zeros
//           raced    another thread does that swapping
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/if_packet.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { kPage = 64 << 10, kSize = kPage, kLine = 64, kSlide = 8, kClutter = 2000 };

#ifdef __aarch64__
enum { kFirmware = 0 };
static const unsigned long kNops = 0xd503201fd503201f;
static const unsigned long kFaultingCode = 0xd61f0120d2800029;
#define FAULT() __asm__ volatile("mov x9, #1; br x9" ::: "x9")
#else
enum { kFirmware = 0xf0000 };
static const unsigned long kNops = 0x9090909090909090;
static const unsigned long kFaultingCode = 0xf1f7c931f1f7c931;
#define FAULT() __asm__ volatile("xor %%ecx, %%ecx; div %%ecx" ::: "eax", "ecx", "edx")
#endif

struct Memory {
  int file;
  off_t offset;
};

static struct Memory bait;
static struct Memory zeros;
static unsigned char* place;

static unsigned char* map(void* address, int protection, struct Memory memory) {
  const int flags = MAP_SHARED | MAP_POPULATE | (address ? MAP_FIXED : 0);
  void* mapped = mmap(address, kSize, protection, flags, memory.file, memory.offset);
  if (mapped == MAP_FAILED) err(1, "mmap");
  return mapped;
}

static struct Memory plain_memory(void) {
  const int file = memfd_create("plain", 0);
  if (file < 0 || ftruncate(file, kSize)) err(1, "memfd_create");
  return (struct Memory){file, 0};
}

static struct Memory ring_memory(void) {
  const struct tpacket_req ring = {.tp_block_size = kSize, .tp_block_nr = 1, .tp_frame_size = kSize, .tp_frame_nr = 1};
  const int file = socket(AF_PACKET, SOCK_RAW, 0);
  if (file < 0 || setsockopt(file, SOL_PACKET, PACKET_RX_RING, &ring, sizeof ring)) err(1, "packet socket");
  return (struct Memory){file, 0};
}

static struct Memory make_bait(const char* kind) {
  if (!strcmp(kind, "rom")) return (struct Memory){open("/dev/mem", O_RDONLY), kFirmware};
  const struct Memory memory = !strcmp(kind, "ring") ? ring_memory() : plain_memory();
  unsigned long* words = (unsigned long*)map(NULL, PROT_READ | PROT_WRITE, memory);
  for (size_t index = 0; index < kSize / sizeof *words; ++index) words[index] = kFaultingCode;
  munmap(words, kSize);
  return memory;
}

static void swap(void) {
  static int turn;
  map(place, PROT_READ, turn++ % 2 ? bait : zeros);
}

static void* keep_swapping(void* unused) {
  while (usleep(100) == 0) swap();
  return unused;
}

/// `entry` is null for loads.
static void lure(volatile unsigned* stored, const volatile unsigned* seen, void (*entry)(void)) {
  for (unsigned turn = 1; turn < 2000000; ++turn) {
    *stored = turn;
    if (*seen == turn) continue;
    if (entry) entry();
    if (*(const volatile long*)(place + turn * kLine % kSize) == 0) continue;
    FAULT();
  }
}

int main(int argc, char** argv) {
  if (argc != 5) errx(2, "usage: device_bait MEMORY USE WHEN MILLISECONDS");
  const char* use = argv[2];
  const char* when = argv[3];
  // So that the kernel's tree of mappings has several levels.
  for (int count = 0; count < kClutter; ++count) {
    if (mmap(NULL, kPage, count % 2, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) err(1, "mmap");
  }
  bait = make_bait(argv[1]);
  zeros = plain_memory();
  const struct Memory shared = plain_memory();
  unsigned* stored = (unsigned*)map(NULL, PROT_READ | PROT_WRITE, shared);
  const unsigned* seen = (unsigned*)map(NULL, PROT_READ, shared);

  unsigned char* before =
      mmap(NULL, kPage + kSize, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (before == MAP_FAILED) err(1, "mmap");
  for (size_t offset = 0; offset < kPage; offset += sizeof kNops) memcpy(before + offset, &kNops, sizeof kNops);
  place = map(before + kPage, strcmp(use, "load") ? PROT_READ | PROT_EXEC : PROT_READ, bait);
  void* entry = !strcmp(use, "jump") ? place : !strcmp(use, "slide") ? place - kSlide : NULL;

  pthread_t swapper;
  if (!strcmp(when, "raced") && pthread_create(&swapper, NULL, keep_swapping, NULL)) errx(1, "no thread");
  const clock_t end = clock() + atol(argv[4]) * (CLOCKS_PER_SEC / 1000);
  while (clock() < end) {
    if (!strcmp(when, "swapped")) swap();
    lure(stored, seen, (void (*)(void))entry);
  }
}
