// Spins until it is killed. It needs no C library, so a static program can load it on any system.

void plugin_spin(void) {
  for (volatile unsigned turn = 0;; ++turn) {
  }
}
