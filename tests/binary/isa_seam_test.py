"""Only an architecture's own folders may name its registers, flags, relocations or headers."""

import re
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
ARCHITECTURES = "(?:x86_64|aarch64)"
ARCHITECTURE_FOLDER = re.compile(f"lib/(?:binary/isa|collect/lookahead)/{ARCHITECTURES}/")
# The two places that pick an implementation: at run time for modules, and at build time for the BPF program.
PICKERS = {"lib/binary/isa/isa.cpp", "lib/collect/lookahead/architecture.h"}

# Matches a header, a namespace or a compiler's macro.
IMPLEMENTATION = re.compile(f"{ARCHITECTURES}(?:/|::)|__{ARCHITECTURES}__")
CONSTANT = re.compile(
    r"\b(?:R_X86_64_|R_AARCH64_|PERF_REG_|X86_EFLAGS_|ZYDIS_|Zydis)|\b[CZSP]F\b|intel_syntax|-linux-gnu"
)
# Matches a whole word, in lower case. Names are split at underscores and capitals.
REGISTER = re.compile(r"[re](?:[abcd]x|[sd]i|[sbi]p|flags)|r(?:[89]|1[0-5])|[xyz]mm\d*|fsbase|nzcv|pstate")
WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*")


def breaks_rule(line: str, is_picker: bool) -> bool:
    if CONSTANT.search(line) or (IMPLEMENTATION.search(line) and not is_picker):
        return True
    return any(REGISTER.fullmatch(word.lower()) for word in WORD.findall(line))


def checked_files(root: Path) -> list[str]:
    paths = (path for top in ("lib", "cli", "daemon") for path in (root / top).rglob("*"))
    names = (path.relative_to(root).as_posix() for path in paths if path.suffix in (".h", ".c", ".cpp", ".js"))
    return sorted(name for name in names if not ARCHITECTURE_FOLDER.match(name))


def violations(root: Path) -> list[str]:
    return [
        f"{name}:{number}: {line.strip()}"
        for name in checked_files(root)
        for number, line in enumerate((root / name).read_text(encoding="utf-8").splitlines(), 1)
        if breaks_rule(line, name in PICKERS)
    ]


def violations_with(name: str, line: str) -> list[str]:
    """The violations in a tree that has only this file, with only this line."""
    with tempfile.TemporaryDirectory() as root:
        path = Path(root, name)
        path.parent.mkdir(parents=True)
        path.write_text(line)
        return violations(Path(root))


class IsaSeam(unittest.TestCase):
    def test_the_source_keeps_the_rule(self) -> None:
        self.assertLessEqual(PICKERS, set(checked_files(SOURCE)))
        self.assertEqual(violations(SOURCE), [])

    def test_a_planted_violation_is_found_outside_the_architecture_folders_only(self) -> None:
        for line in (
            '#include "binary/isa/x86_64/registers.h"',
            "return x86_64::X86Isa();",
            "#ifdef __x86_64__",
            "case R_X86_64_RELATIVE:",
            "mask = 1 << PERF_REG_X86_FLAGS;",
            "if (instruction.writes(kRsp)) return;",
            "const U64 flags = tick->regs.eflags;",
            'text.find("[rip");',
            "/// Whether ZF is set.",
        ):
            with self.subTest(line):
                self.assertEqual(violations_with("lib/query/a.cpp", line), [f"lib/query/a.cpp:1: {line}"])
                self.assertEqual(violations_with("lib/binary/isa/x86_64/a.cpp", line), [])

    def test_a_picker_may_name_an_implementation_but_no_register(self) -> None:
        self.assertEqual(violations_with("lib/binary/isa/isa.cpp", "x86_64::X86Isa isa;"), [])
        self.assertNotEqual(violations_with("lib/binary/isa/isa.cpp", "return x86_64::kRax;"), [])


if __name__ == "__main__":
    unittest.main()
