# Every kind of call, with a label wherever a branch starts or ends. Tests write its branch records, and never run it.
        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm

        .text
        function main
main_call:      call work
main_back:      jmp main_call
        .size main, . - main

        function work
                mov $20, %ebx
plt_call:       call far@PLT
got_call:       call *distant@GOTPCREL(%rip)
mixed_call:     call *%r12
steady_call:    call *%r13
after_calls:    test %eax, %eax
coin:           js after_coin
                inc %ebp
after_coin:     test %ecx, %ecx
skip:           js after_skip
                inc %ebp
after_skip:     dec %ebx
latch:          jne plt_call
work_return:    ret
        .size work, . - work

        function one
                ret
        .size one, . - one

        function two
                jmp one
        .size two, . - two

        function recursive
                test %edi, %edi
                je 1f
                call recursive
1:              ret
        .size recursive, . - recursive

        .section .note.GNU-stack, "", @progbits
