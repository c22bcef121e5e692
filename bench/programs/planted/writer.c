// Writes one byte at a time, and also large blocks.
#include <fcntl.h>
#include <unistd.h>

#include "planted.h"

char text[1 << 20];

APART void write_letters(int file) {
#ifdef FIXED
  sink += write(file, text, 4000);
#else
  for (int i = 0; i < 4000; i++) sink += write(file, text + i, 1);  // PROBLEM system_calls
#endif
}

APART void read_blocks(int file) {
  for (int i = 0; i < 8; i++) sink += read(file, text, sizeof text);  // DECOY
}

int main(void) {
  const int output = open("/dev/null", O_WRONLY), input = open("/dev/zero", O_RDONLY);
  for (int round = 0; round < 2000; round++) write_letters(output), read_blocks(input);
}
