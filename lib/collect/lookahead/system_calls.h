#pragma once

// For the BPF program only.

#include <asm/unistd.h>

#include "collect/lookahead/interpreter/machine.h"

/// What a system call adds to the kernel's counts of reads and writes.
INLINE U32 io_calls_made_by(struct Value number) {
  if ((U32)number.unknown != 0) return 0;
  switch ((U32)number.bits) {
    case __NR_read:
    case __NR_write:
    case __NR_pread64:
    case __NR_pwrite64:
    case __NR_readv:
    case __NR_writev:
    case __NR_preadv:
    case __NR_pwritev:
    case __NR_preadv2:
    case __NR_pwritev2:
      return 1;
    case __NR_sendfile:
    case __NR_copy_file_range:
      return 2;
    default:
      return 0;
  }
}
