"""The manual shows what fwprof prints, and its links lead somewhere."""

import re
import subprocess
from pathlib import Path

import pytest

from support.fwprof import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CHECKED = "```console checked\n"


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def refresh(*arguments):
    return subprocess.run([ROOT / "tools" / "refresh-docs", *arguments], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def links_of(page):
    """Each relative link's file and anchor."""
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    return [((page.parent / name).resolve() if name else page, anchor)
            for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)]


@each([page for page in PAGES if CHECKED in page.read_text()])
def test_the_output_shown_is_what_the_commands_print(page):
    result = refresh("--check", page)
    assert result.returncode == 0, result.stdout


def test_the_tutorials_output_still_tells_its_story():
    text = (ROOT / "docs" / "tutorial.md").read_text()
    output = "".join(re.findall(CHECKED + "(.*?)```", text, re.S))
    assert re.search(".*".join([
        r"\n[1-9]\d* of \d+ passes missed", r"\n5\d\.\d\d%[^\n]*\[sleep\]", "Priority inversion",
        "flash_erase_page", "-DFIX_LOCKING", "Critical section", "median_speed",
        "soft-double in smooth", r"\n0 of \d+ passes missed", r"sleep left out[^\n]*\(-[23]\d\.",
        "over budget", r"\n3\n", "within budget"]), output, re.S)


def test_stale_output_is_found_and_refreshed():
    page = Path("page.md")
    page.write_text(f"{CHECKED}$ seq -f 'row %g' 3; echo total 9\nrow 7\n...\ntotal 8\n```\n")
    assert refresh("--check", page).returncode == 1
    assert refresh(page).returncode == 0
    assert page.read_text().endswith("\nrow 1\n...\ntotal 9\n```\n")
    assert refresh("--check", page).returncode == 0

    page.write_text(f"{CHECKED}$ fwprof report missing.fwprof\n```\n")
    assert "exited with 1" in refresh(page).stdout


@each(PAGES)
def test_the_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                              for title in titles], f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links_of(PAGES[0])} == set()


def test_the_pages_that_code_and_messages_name_exist():
    names = subprocess.run(["git", "grep", "-Ioh", r"docs/[a-z0-9/-]*\.md"], cwd=ROOT, text=True,
                           check=True, capture_output=True).stdout.split()
    assert [name for name in names if not (ROOT / name).exists()] == []
