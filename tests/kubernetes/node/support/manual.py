"""The manual's commands, which run in a folder like the unpacked release, but with the checkout's chart."""

import functools
import re

from node.support.commands import INPUTS, ROOT, STATE, run

GUIDE = "guide/kubernetes.md"
REFERENCE = "reference/production/kubernetes.md"


def blocks(page: str, language: str = "sh") -> dict[str, list[str]]:
    """By heading, for the sections that have any."""
    sections = (ROOT / "docs" / page).read_text().split("\n## ")[1:]
    pattern = re.compile(rf"^```{language}\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
    return {section.split("\n")[0]: found for section in sections if (found := pattern.findall(section))}


@functools.cache
def lay_out_release() -> None:
    for file in (INPUTS / "bin", *INPUTS.glob("*.oci.tar")):
        (STATE / file.name).symlink_to(file)
    (STATE / "share/cfgprof").mkdir(parents=True)
    (STATE / "share/cfgprof/kubernetes").symlink_to(ROOT / "packaging/kubernetes")


def follow(block: str) -> str:
    """Returns the output and the messages. The guest has no sudo, and the tests run as root."""
    lay_out_release()
    return run("bash", "-euo", "pipefail", "-c", f'exec 2>&1; sudo() {{ "$@"; }}\n{block}')


@functools.cache
def push_image() -> None:
    """By the guide's first command."""
    follow(blocks(GUIDE)["Install it"][0].split("\n")[0])
