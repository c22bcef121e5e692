// Endless loops for generated recordings to walk through; they are never run. Each arm multiplies by a number of its
// own, by which a test finds it. -DREBUILT moves everything, swaps arms in the layout, and adds and removes code.
#define ARM(mark) __asm__ volatile("imul $" #mark ", %0, %0; ror $7, %0; xor $" #mark ", %0" : "+r"(x))
#define CHOOSE(bit, first, second)              \
  if (__builtin_expect(!(input & bit), HINT)) { \
    ARM(first);                                 \
  } else {                                      \
    ARM(second);                                \
  }
#define STAGE(name, body)                       \
  __attribute__((noinline)) void name(long x) { \
    for (;;) {                                  \
      body                                      \
    }                                           \
  }

volatile int input;

#ifdef REBUILT
#define HINT 1
#define EXTRA __asm__ volatile("bswap %0" : "+r"(x));
STAGE(added, CHOOSE(1, 0x1901, 0x1902) ARM(0x1903);)
#else
#define HINT 0
#define EXTRA
STAGE(removed, ARM(0x1801);)
#endif

STAGE(parse, CHOOSE(1, 0x1101, 0x1102) ARM(0x1103); CHOOSE(2, 0x1104, 0x1105) ARM(0x1106);)
STAGE(route, CHOOSE(1, 0x1201, 0x1202) ARM(0x1203); EXTRA CHOOSE(2, 0x1204, 0x1205) ARM(0x1206);
      CHOOSE(4, 0x1207, 0x1208) ARM(0x1209);)
STAGE(query, CHOOSE(1, 0x1301, 0x1302) ARM(0x1303);)
STAGE(render, CHOOSE(1, 0x1401, 0x1402) ARM(0x1403);)
STAGE(reply, CHOOSE(1, 0x1501, 0x1502) ARM(0x1503);)

int main(void) { return 0; }
