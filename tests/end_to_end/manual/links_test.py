"""Every link of the manual, and every page of it that the source names, exists."""

import re
import unittest
from collections.abc import Iterator
from pathlib import Path

from support.programs import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
SOURCE_FOLDERS = "bench cli cmake daemon docs lib monitoring packaging schema scripts systemd tests".split()
# These never change, so their comments keep the paths of the release.
RELEASED_SCRIPTS = {
    ROOT / "schema" / name
    for name in ("clickhouse/001_initial.sql", "sqlite/001_initial.sql", "sqlite/002_shipping.sql")
}


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    """As GitHub derives them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each relative link."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def exists(target: Path, anchor: str) -> bool:
    return target.exists() and (not anchor or anchor in anchors(target))


class LinksTest(unittest.TestCase):
    def assert_all_exist(self, references: list[tuple[Path, Path, str]]) -> None:
        self.assertTrue(references)
        broken = [f"{file}: {target} {anchor}" for file, target, anchor in references if not exists(target, anchor)]
        self.assertFalse(broken, "\n" + "\n".join(broken))

    def test_links_lead_to_files_and_headings(self) -> None:
        self.assert_all_exist([(page, *link) for page in PAGES for link in links(page)])

    def test_the_pages_that_the_source_names_exist(self) -> None:
        files = {file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*") if file.is_file()}
        self.assert_all_exist(
            [
                (file, ROOT / path, anchor)
                for file in files - RELEASED_SCRIPTS
                for path, anchor in re.findall(
                    r"\b(docs/[\w/-]+\.(?:md|png))(?:#([\w-]+))?", file.read_text(errors="replace")
                )
            ]
        )

    def test_the_source_paths_that_the_manual_names_exist(self) -> None:
        pattern = rf"`((?:{'|'.join(SOURCE_FOLDERS)})/[\w./-]*)[` ]"
        self.assert_all_exist([(page, ROOT / path, "") for page in PAGES for path in re.findall(pattern, prose(page))])

    def test_the_index_lists_every_page(self) -> None:
        index = ROOT / "docs/README.md"
        listed = {index, *(target for target, _ in links(index))}
        self.assertEqual(set((ROOT / "docs").rglob("*.md")) - listed, set())
