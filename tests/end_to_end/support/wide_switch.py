"""A program that is one switch of 5,000 cases, and a recording in which three of them are hot."""

import json
import random
import subprocess
from pathlib import Path

from support.perf_data import Branch, Event, Recording
from support.programs import BUILD
from support.walk_recording import BASE, PID

CASES = 5000
HOT_CASES = (17, 2500, 4999)


def source() -> str:
    cases = "".join(f"case{i}: imul ${2 * i + 3}, %rdx, %rdx\nend{i}: jmp next\n" for i in range(CASES))
    table = "".join(f".long case{i} - table\n" for i in range(CASES))
    return f"""
        .globl main; .type main, @function
        main: lea table(%rip), %rcx
        next: movzwl (%rsi), %eax; add $2, %rsi; cmp ${CASES - 1}, %eax; ja done
        movslq (%rcx,%rax,4), %rax; add %rcx, %rax
        dispatch: jmp *%rax
        {cases}
        done: ret
        .size main, . - main
        .section .rodata; .align 4
        table: {table}
        .section .note.GNU-stack, "", @progbits
    """


def write(program: Path, recording: Path) -> set[str]:
    """Returns the names of the hot cases' blocks."""
    subprocess.run(["gcc", "-x", "assembler", "-o", program, "-"], input=source(), text=True, check=True)
    symbols = subprocess.check_output(["nm", "--defined-only", program], text=True).splitlines()
    at = {name: int(address, 16) for address, _, name in map(str.split, symbols)}
    estimate = [str(BUILD / "cfgprof"), "estimate", str(program), "--function", "main", "--format", "json"]
    profile = json.loads(subprocess.check_output(estimate))

    chance, event = random.Random(1), Event()
    records = [event.exec(1, PID, program.name), event.map(2, PID, BASE, program.stat().st_size, str(program))]
    for time in range(3, 2003):
        stack: list[Branch] = []
        for _ in range(16):
            case = chance.choice(HOT_CASES) if chance.random() < 0.95 else chance.randrange(CASES)
            stack += [(BASE + at[f"end{case}"], BASE + at["next"]), (BASE + at["dispatch"], BASE + at[f"case{case}"])]
        records.append(event.sample(time, PID, stack[0][1], stack))
    recording.write_bytes(Recording([event], {str(program): profile["binary"]["build_id"]}).as_file(records))

    starts = [int(block["start"], 16) for block in profile["functions"][0]["blocks"]]
    return {f"B{starts.index(at[f'case{case}'])}" for case in HOT_CASES}
