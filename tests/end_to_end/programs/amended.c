// Functions with a label at each end of every branch, so that a test can spell out traces. They never run.
#define FUNCTION(name, body) \
  ".type " #name ", @function\n" #name ": .cfi_startproc\n" body "\n.cfi_endproc; .size " #name ", . - " #name "\n"

// clang-format off
__asm__(
    FUNCTION(old, "ret")
    FUNCTION(new, "ret")
    FUNCTION(unwind, "ud2")
    FUNCTION(_setjmp, "ret")
    FUNCTION(fails, "test %edi, %edi; fails_test: jz fails_ret; fails_throw: call unwind; fails_ret: ret")
    FUNCTION(relays, "jmp fails")
    FUNCTION(passes, "call relays; passes_back: call old; passes_ret: ret")
    FUNCTION(saves,
             "call _setjmp; saves_back: test %eax, %eax; saves_test: jnz saves_ret\n"
             "saves_call: call fails; saves_on: call old; saves_ret: ret")
    FUNCTION(catches,
             ".cfi_lsda 0x1b, catches_table\n"
             "call new; catches_call: call fails; catches_join: ret; catches_pad: jmp catches_join")
    ".pushsection .gcc_except_table, \"a\"\n"
    "catches_table: .byte 0xff, 0xff, 1, 4\n"  // no base and no types; then 4 bytes of call sites, in ULEB128
    ".uleb128 0, catches_join - catches, catches_pad - catches, 0\n"
    ".popsection\n"
    FUNCTION(keyed,
             ".nops 5; keyed_old: call old; keyed_old_ret: ret; keyed_new: call new; keyed_new_ret: ret")
    FUNCTION(skips, "jmp skips_old; skips_new: call new; skips_new_ret: ret; skips_old: call old; ret")
    FUNCTION(calls, "call old; calls_ret: ret")
    FUNCTION(hooked, "nop; nop; nop; nop; nop; hooked_ret: ret")
    FUNCTION(forwards, "jmp old"));
// clang-format on

int main(void) { return 0; }
