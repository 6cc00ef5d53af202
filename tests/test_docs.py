"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

import hwres
from hwres.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SLOW = re.compile(r"^\$ hwres (synth|build|sweep|demo) ", re.MULTILINE)


def with_examples():
    for page in PAGES:
        if BLOCK.search(text := page.read_text("utf-8")):
            yield pytest.param(page, id=page.name, marks=[pytest.mark.slow] if SLOW.search(text) else [])


@pytest.mark.parametrize("page", list(with_examples()))
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for kind, code in BLOCK.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        commands = re.findall(r"^\$ (.*)", code.replace("\\\n", ""), re.MULTILINE)
        assert commands, code
        for line in commands:
            program, *words = shlex.split(line, comments=True)
            assert program == "hwres" and main(words) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in headings]


def test_the_manual_is_complete():
    readme, reference = (ROOT.joinpath(name).read_text("utf-8") for name in ("README.md", "docs/api.md"))
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert [name for name in hwres.__all__ if f"`{name}" not in reference] == []
    assert [name for name in COMMANDS if f"`hwres {name}" not in reference] == []
