// What compilers and linkers for AArch64 write only now and then.
.macro function name
  .globl \name
  .type \name, %function
\name:
  .cfi_startproc
.endm
.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

  .arch armv9-a
  .text

// Its constants would read as a call and a return.
function holds_literals
  ldr x1, 2f
  cbz x1, 1f
  b 3f
2:
  .word 0x94000100, 0xd65f03c0
1:
  add x0, x0, #1
3:
  ret
end holds_literals

function signs_pointers
  paciasp
  ldaddal w1, w2, [x0]
  ptrue p0.d
  blraa x1, x2
  tbz x0, #40, 1f
  braa x3, x4
1:
  retaa
end signs_pointers

// The linker moves the load out, since its `adrp` ends a page and its target is too far for an `adr`.
  .balign 4096
  .skip 4096 - 12
function meets_erratum
  mov x3, #0
1:
  adrp x0, far_data
  str x3, [x1]
  ldr x2, [x0, :lo12:far_data]
  cbnz x2, 1b
  ret
end meets_erratum

// Far from the call, another path brings another target.
function calls_either
  cbz x0, 2f
  .fill 10, 4, 0xaa0903e9
  adr x1, holds_literals
1:
  blr x1
  adr x1, signs_pointers
  blr x1
  ret
2:
  adr x1, signs_pointers
  b 1b
end calls_either

function calls_far
  cbz x0, 1f
  bl far_stop
  add x0, x0, #1
1:
  b far_function
end calls_far

  .section .far, "ax"
function far_function
  ret
end far_function

function far_stop
  brk #1
end far_stop

  .bss
  .skip 2 << 20
  .balign 8
far_data:
  .skip 8
