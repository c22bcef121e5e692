# What compilers never emit.
.macro function name
  .globl \name
  .type \name, @function
\name:
.endm
.macro end name
  .size \name, . - \name
.endm

.text
function before
  ret
end before

function garbled
  xor %eax, %eax
  .byte 0x06  # no instruction in 64-bit mode
  ret
end garbled

function holds_data
  jmp 1f
  .byte 0x48, 0xb8  # would swallow the next eight bytes
1:
  test %edi, %edi
  je 2f
  mov $1, %eax
2:
  ret
end holds_data

# As in older C libraries: one thread needs no lock.
function skips_prefix
  test %esi, %esi
  je 1f
  lock
1:
  incl (%rdi)
  ret
end skips_prefix

.section .note.GNU-stack, "", @progbits
