"""Short runs of programs with large binaries."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CHROMIUM_OPTIONS = (
    "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()
SCRIPT = "let sum = 0; for (let i = 0; i < 3e6; ++i) sum += JSON.stringify([i, sum]).length;"


def workloads(folder: Path) -> dict[Path, list[str]]:
    """Each large file that is installed, and a command that runs it."""
    (folder / "page.html").write_text(f"<script>{SCRIPT}</script>")
    source = folder / "many.c"
    function = "int f{0}(int n) {{ int s = 0; while (n--) s += s / (n + {0}); return s; }}\n"
    source.write_text("".join(map(function.format, range(500))))
    # Several seconds of this run through so much code that the samples' rows take more memory than the file does.
    templates = folder / "templates.cpp"
    templates.write_text(
        '#include <regex>\nbool f(char* a, wchar_t* b) { return regex_match(a, std::regex("a")) && '
        'regex_match(b, std::wregex(L"a")); }'
    )
    crate = folder / "many.rs"
    method = "pub fn f{0}(v: &mut Vec<(u64, [u8; {0}])>) {{ v.sort_by_key(|e| e.0); v.dedup_by_key(|e| e.0); }}\n"
    crate.write_text("".join(map(method.format, range(1, 12))))
    driver = next(Path("/usr/lib/x86_64-linux-gnu").glob("librustc_driver-*.so"), Path("/nonexistent"))
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    page = (folder / "page.html").as_uri()
    commands = {
        "/usr/lib/chromium/chromium": ["chromium", *CHROMIUM_OPTIONS, "--user-data-dir=profile", "--dump-dom", page],
        "/usr/bin/node": ["node", "--eval", SCRIPT],
        "/usr/lib/x86_64-linux-gnu/libLLVM.so.19.1": ["clang++-19", "-O2", "-g", "-S", str(templates)],
        str(driver): ["/usr/bin/rustc", "-O", "--crate-type=lib", "--emit=asm", str(crate)],
        cc1: ["gcc", "-O2", "-S", str(source)],
        os.path.realpath(sys.executable): [sys.executable, "-c", "sum(i * i for i in range(15_000_000))"],
    }
    return {Path(file): words for file, words in commands.items() if os.path.exists(file) and shutil.which(words[0])}
