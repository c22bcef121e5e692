// Built with -fno-toplevel-reorder, so that the static function follows the export.
int tiny(void) { return 1; }

static __attribute__((noinline)) unsigned hot(unsigned value) {
  while (value > 1) value = value % 2 ? value * 3 + 1 : value / 2;
  return value;
}

unsigned run(unsigned value) { return hot(value) + 1; }
