# Loops whose speed in a pipeline is known. They are never run.
        .intel_syntax noprefix
        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm

# Each multiplication needs the one before, which takes three cycles. The arm that traps leaves the loop.
function chain
1:      imul rax, rax
        test rsi, rsi
        js 2f
        imul rax, rax
        dec rdi
        jne 1b
        ret
2:      ud2
        .size chain, . - chain

function straight
        .rept 250
        add rax, rdi
        .endr
        ret
        .size straight, . - straight

function assorted
        lock cmpxchg [rdi], rsi
        mov rax, fs:[0x28]
        movzx eax, byte ptr [rip + main]
        cvtsi2sd xmm0, dword ptr [rdi + 4 * rsi]
        push [rdi]
        call "<b>; .err"
        call [rdi + 8]
        rep stosq
        shl rax, 1
        vaddps zmm0, zmm1, [rdi]
        notrack jmp rax
        .size assorted, . - assorted

        .type "<b>; .err", @function
"<b>; .err":
        ret
        .size "<b>; .err", 1

function main
        ret
        .size main, . - main
        .section .note.GNU-stack, "", @progbits
