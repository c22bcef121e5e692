// A plugin for qemu-user that counts how often each of its blocks follows each other one. At exit it writes the
// emulator's memory map, in which the program's files have their own addresses, and then a line for each pair:
// "= LAST START LENGTH COUNT". LAST is the address of the last instruction before. The program must have one thread.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Debian has no header for the plugins' interface. This is version 1 of it.
// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
struct qemu_plugin_tb;
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb* block);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb* block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb* block, void (*callback)(unsigned, void*), int flags,
                                          void* data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void*), void* data);
int qemu_plugin_install(uint64_t id, const void* information, int count, char** arguments);
const int qemu_plugin_version = 1;
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

enum { kInstructionBytes = 4, kSlotBits = 20, kSlots = 1 << kSlotBits };

typedef struct {
  uint64_t start;
  uint64_t length;
} Block;

typedef struct {
  uint64_t last;
  const Block* block;
  uint64_t count;
} Pair;

static Pair pairs[kSlots];
static size_t pair_count;
static uint64_t last;

static void on_run(unsigned cpu, void* data) {
  (void)cpu;
  const Block* block = data;
  size_t slot = ((last * 31) ^ (uintptr_t)block) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - kSlotBits);
  while (pairs[slot].count != 0 && (pairs[slot].last != last || pairs[slot].block != block)) slot = (slot + 1) % kSlots;
  if (pairs[slot].count == 0 && ++pair_count == kSlots) abort();
  pairs[slot] = (Pair){last, block, pairs[slot].count + 1};
  last = block->start + ((block->length - 1) * kInstructionBytes);
}

static void on_translation(uint64_t id, struct qemu_plugin_tb* translated) {
  (void)id;
  Block* block = malloc(sizeof *block);
  *block = (Block){qemu_plugin_tb_vaddr(translated), qemu_plugin_tb_n_insns(translated)};
  qemu_plugin_register_vcpu_tb_exec_cb(translated, on_run, 0, block);
}

static void on_exit_of_program(uint64_t id, void* path) {
  (void)id;
  FILE* out = fopen(path, "w");
  FILE* maps = fopen("/proc/self/maps", "r");
  if (out == NULL || maps == NULL) abort();
  for (char line[4096]; fgets(line, sizeof line, maps) != NULL;) fputs(line, out);
  for (const Pair* pair = pairs; pair < pairs + kSlots; ++pair) {
    if (pair->count == 0) continue;
    fprintf(out, "= %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", pair->last, pair->block->start,
            pair->block->length, pair->count);
  }
  fclose(maps);
  fclose(out);
}

int qemu_plugin_install(uint64_t id, const void* information, int count, char** arguments) {
  (void)information;
  if (count != 1 || strncmp(arguments[0], "out=", 4) != 0) return 1;
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_atexit_cb(id, on_exit_of_program, strdup(arguments[0] + 4));
  return 0;
}
