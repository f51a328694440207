"""The manual's examples run, and it names what exists."""

import re
import shlex
from pathlib import Path

import pytest

import skylabeler
from skylabeler.store.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = (ROOT / "docs/commands.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", COMMANDS, re.DOTALL)[1]


def test_the_examples_run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("skylabeler.gui.display.display_problem", lambda: "There is no display.")
    assert "simulated frames" in run("demo", "demo").out
    for line in example("sh").splitlines():
        command, _, file = line.partition(" > ")
        outcome = run(*shlex.split(command)[1:])
        assert (outcome.code, line) == (0, line), outcome.err
        if file:
            Path(file).write_text(outcome.out, encoding="utf-8")
    assert outcome.out.startswith("clear")
    exec(example("python"), {})


def test_every_setting_is_documented():
    formats = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    assert [name for name in Settings.__struct_fields__[1:] if f"`{name}`" not in formats] == []


def test_the_documented_functions_exist():
    cells = re.findall(r"^\|[^|]*\|([^|]*)\|", COMMANDS, re.MULTILINE)
    names = re.findall(r"`(\w+)`", " ".join(cells))
    assert len(names) > 20
    assert all(callable(getattr(skylabeler, name)) for name in names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        if heading:
            text = (page.parent / target).read_text("utf-8").lower()
            assert f"# {heading.replace('-', ' ')}\n" in text
