// A loop that makes a call in every fourth round. Bytes after a marker say how far from it each instruction lies.
__asm__(
    ".text\n"
    "marker: .ascii \"odds-marker:\"\n"
    "        .byte top - marker, choice - marker, calling - marker, rest - marker, back - marker, leaf - marker\n"
    "rounds: mov %edi, %ecx\n"
    "top:    test $3, %cl\n"
    "choice: jnz rest\n"
    "calling: call leaf\n"
    "rest:   dec %ecx\n"
    "back:   jnz top\n"
    "        ret\n"
    "leaf:   ret\n");

void rounds(int count);

int main(void) { rounds(200000000); }
