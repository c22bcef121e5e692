# The stubs that mold 2 writes; Debian 12's mold 1 gives each 16 bytes.
.section .plt.got, "ax"
.irp name, getpid, getuid, getgid
  jmp *\name@GOTPCREL(%rip)
  int3
  int3
.endr

.section .note.GNU-stack, "", @progbits
