"""What `cmake --install` leaves under any prefix. The package and the unit are tried in the guest."""

import gzip
import re

from support.programs import BUILD, HERE, ProgramTest

# Calls a completion function as readline does, and says if it asks for file names.
COMPLETE = """
source "$1"; shift
compopt() { echo FILES; }
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
"_$1" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


class Installed(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.folder / "a prefix"
        self.execute("cmake", "--install", BUILD, "--prefix", self.prefix)

    def help(self, program: str, *words: str) -> str:
        return self.execute(self.prefix / "bin" / program, *words, "--help").stdout

    def complete(self, *words: str) -> list[str]:
        script = self.prefix / "share/bash-completion/completions" / words[0]
        return self.execute("bash", "-c", COMPLETE, "bash", script, *words).stdout.split()

    def test_it_stays_within_the_prefix_and_needs_nothing_from_the_checkout(self) -> None:
        for line in (BUILD / "install_manifest.txt").read_text().splitlines():
            self.assertTrue(line.startswith(f"{self.prefix}/"), line)
        unit = (self.prefix / "lib/systemd/system/cfgprofd.service").read_text()
        self.assertIn(f'ExecStart="{self.prefix}/bin/cfgprofd"', unit)
        for program in ("cfgprof", "cfgprofd"):
            self.assertNotIn(str(HERE.parents[1]), self.execute("readelf", "-d", self.prefix / "bin" / program).stdout)
        self.become_ordinary_user()
        page = self.execute(
            self.prefix / "bin/cfgprof", "estimate", "/bin/true", "--function", "abort@plt", "--format", "html"
        )
        self.assertIn("<script", page.stdout)
        for name in ("cfgprof/prometheus-alerts.yml", "cfgprof/grafana-dashboard.json", "cfgprof/network.conf"):
            self.assertTrue((self.prefix / "share" / name).is_file(), name)
        example = self.prefix / "share/doc/cfgprof/cfgprofd.toml"
        self.execute(self.prefix / "bin/cfgprofd", "--check-config", "--config", example)

    def test_every_option_is_in_the_manual_and_the_completions(self) -> None:
        subcommands = re.findall(r"^  ([a-z]+) ", self.help("cfgprof").split("Subcommands:")[1].split("\n\n")[0], re.M)
        self.assertIn("report", subcommands)
        self.assertEqual(self.complete("cfgprof", ""), subcommands)
        for section, command in [(8, ["cfgprofd"])] + [(1, ["cfgprof", each]) for each in subcommands]:
            roff = gzip.decompress((self.prefix / f"share/man/man{section}/{command[0]}.{section}.gz").read_bytes())
            page = self.execute("groff", "-man", "-ww", "-Tascii", "-P-cbou", input=roff.decode())
            self.assertEqual(page.stderr, "")
            zsh = self.prefix / f"share/zsh/vendor-completions/_{command[0]}"
            self.execute("zsh", "-n", zsh)
            options = re.findall(r"^  (?:-\w,)?(--[a-z-]+)", self.help(*command), re.M)
            self.assertEqual(self.complete(*command, "--"), options)
            for option in options:
                self.assertIn(option, page.stdout)
                self.assertIn(option, zsh.read_text())

    def test_values_are_completed(self) -> None:
        self.assertEqual(self.complete("cfgprof", "top", "--format", "j"), ["json"])
        self.assertEqual(self.complete("cfgprofd", "--source", "=", "l"), ["lookahead"])
        self.assertEqual(self.complete("cfgprof", "list", ""), ["builds", "labels"])
        self.assertEqual(self.complete("cfgprof", "top", "--since", ""), [])
        for words in (("top", "--db", ""), ("import", ""), ("record", "--", "ls", "--format", "")):
            self.assertEqual(self.complete("cfgprof", *words), ["FILES"])
