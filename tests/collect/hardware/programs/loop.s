# Goes round a loop two billion times. The jump at `skip` is taken three times in four.
        .text
        .globl  _start
        .type   _start, @function
_start: mov     $2000000000, %edi
        call    spin
        mov     $60, %eax
        xor     %edi, %edi
        syscall
        ud2
        .size   _start, . - _start

        .type   spin, @function
spin:   xor     %eax, %eax
head:   inc     %eax
        test    $3, %al
skip:   jnz     join
rare:   imul    %edx, %edx
join:   cmp     %edi, %eax
back:   jne     head
        ret
        .size   spin, . - spin
