// A jump whose target only a run can show, in a function that also has an unconditional jump to cross.
__asm__(
    ".globl opaque; .type opaque, @function\n"
    "opaque: .cfi_startproc\n"
    "  test %esi, %esi; jz landing\n"
    "  add $1, %eax\n"
    "leap: jmp *%rdi\n"
    "landing: add $2, %eax\n"
    "done: ret\n"
    ".cfi_endproc; .size opaque, . - opaque\n");

int main(void) { return 0; }
