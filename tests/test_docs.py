"""The guides' examples run, and every command, option and link that they name exists.

A guide's ```console and ```python blocks run in order, in one folder. A block headed
```csv NAME is saved there as NAME.
"""

import ast
import inspect
import re
import shlex
import shutil
import sys
from functools import reduce
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import wetread
from wetread.cli import app

ROOT = Path(__file__).parents[1]
GUIDES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAM = typer.main.get_command(app)
BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# The fixture stands in for the demo; the others need a person, a PACS or the public data.
NOT_RUN = re.compile(r"wetread (demo|serve|pull|push)\b|.*\bDATA/")
each_guide = pytest.mark.parametrize("guide", GUIDES, ids=lambda p: str(p.relative_to(ROOT)))


def text_of(guide):
    return re.sub(r"\\\n\s*", "", guide.read_text("utf-8"))


def options_of(command):
    return {"--help", *(name for p in command.params for name in (*p.opts, *p.secondary_opts))}


def unknown_words(line):
    command, words = PROGRAM, re.split(r" [#>|&]", line)[0].split()[1:]
    while words and hasattr(command, "commands") and re.fullmatch("[a-z][a-z-]*", words[0]):
        if (command := command.commands.get(name := words.pop(0))) is None:
            return [name]
    options = re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))
    return [option for option in options if option not in options_of(command)]


def run(line):
    words = shlex.split(line, comments=True)[1:]
    words, saved = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    if saved:
        Path(saved).write_text(result.stdout, "utf-8")


def run_python(code, namespace):
    """A block that needs another package, such as a cluster's, has only its calls checked."""
    imported = set(re.findall(r"^(?:from|import) (\w+)", code, re.MULTILINE))
    if imported <= {"wetread", "pandas", *sys.stdlib_module_names}:
        exec(code, namespace)
        return
    for call in ast.walk(ast.parse(code)):
        if isinstance(call, ast.Call) and (name := ast.unparse(call.func)).startswith("wetread."):
            function = reduce(getattr, name.split(".")[1:], wetread)
            inspect.signature(function).bind(*call.args, **{k.arg: k for k in call.keywords})


@each_guide
def test_examples_run(guide, demo_inputs, tmp_path, monkeypatch):
    # Of the demo's scans, the FLAIR alone runs every example, in a third of the time.
    others = shutil.ignore_patterns("t1*", "gre*", "dwi*", "adc*")
    shutil.copytree(demo_inputs[0].parent, tmp_path / "demo", ignore=others)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, name, code in BLOCK.findall(text_of(guide)):
        if name:
            Path(name).write_text(code, "utf-8")
        elif language == "python":
            run_python(code, namespace)
        elif language == "console":
            for line in re.findall(r"^\$ (?:\S+/)?(wetread .*)", code, re.MULTILINE):
                if not NOT_RUN.match(line):
                    run(line)


@each_guide
def test_commands_and_options_exist(guide):
    text = text_of(guide)
    prose = BLOCK.sub("", text)
    blocks = "\n".join(code for kind, _, code in BLOCK.findall(text) if kind in ("sh", "console"))
    lines = [
        *re.findall(r"^(?:\$ )?(?:\S+/)?(wetread .*)", blocks, re.MULTILINE),
        *re.findall(r"^    (wetread .*)", prose, re.MULTILINE),
        *re.findall(r"`(wetread [^`]*)`", prose),
    ]
    assert {line: words for line in lines if (words := unknown_words(line))} == {}
    functions = set(re.findall(r"`wetread\.(\w+)[`(]", prose)) - {"sqlite"}
    packages = {path.stem for path in Path(wetread.__file__).parent.iterdir()}
    assert functions <= {*dir(wetread), *packages}


def test_a_wrong_command_or_option_is_noticed():
    assert unknown_words("wetread train labeller a.csv") == ["labeller"]
    assert unknown_words("wetread label a.csv -o - [--evidense]") == ["--evidense"]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_guide
def test_links_lead_somewhere(guide):
    broken = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text_of(guide)):
        target = guide.parent / path if path else guide
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_reference_names_every_command_and_function(command_names):
    reference = text_of(ROOT / "docs" / "reference.md")
    assert (
        set(re.findall(r"^\| `([a-z -]+)` \| `wetread", reference, re.MULTILINE)) == command_names
    )
    assert set(re.findall(r"`wetread\.(\w+)`", reference)) == set(wetread.__all__)
