"""The command line itself: usage errors, help, man pages and completion."""

import os
import re
import shlex
from pathlib import Path

import pytest

from support.fwprof import FIXTURES, FWPROF, ROOT, fwprof
from support.process import output_of
from support.terminal import Tmux

COMMANDS = sorted(path.stem for path in (ROOT / "host" / "cli" / "commands").glob("*.c"))


def options_of(command):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", fwprof(command, "--help").stdout, re.M)


@pytest.mark.parametrize("line, message", [
    ("", "name a command"),
    ("reprot", "did you mean 'report'?"),
    ("report --jsno", "did you mean --json?"),
    ("report --by", "--by needs"),
    ("report --by colour", "one of function, line, file, address, task, context, core, not"),
    ("report --by=line --by file", "given twice"),
    ("report --json=yes", "takes no value"),
    ("report --range 0x20 0x10", "the lower first"),
    ("report --limit -1", "a whole number"),
    ("report --tree --calls", "either"),
    ("diff one", "needs more arguments"),
    ("diff one two three", "no use for 'three'"),
    ("diff one two --fail-above nan", "a number"),
    ("run app.elf --machine x --duration 0", "above 0")])
def test_wrong_usage_exits_with_2(line, message):
    result = fwprof(*line.split(), status=2)
    assert message in result.stderr and result.stdout == ""


def test_a_missing_capture_says_how_to_make_one():
    assert "fwprof record" in fwprof("report", status=1).stderr
    assert "cannot open x: No such file" in fwprof("report", "x", status=1).stderr


def test_a_report_says_what_a_filter_has_kept():
    text = fwprof("report", FIXTURES / "capture-v1-stacks.fwprof", "--task", "radio",
                  "--range", 0, "0x100000").stdout
    assert "Only task radio and 0x0 <= pc < 0x100000: 60.4% of the capture" in text


def test_the_overview_lists_every_command():
    text = fwprof("--help").stdout
    assert re.findall(r"^  ([a-z]+)  ", text, re.M) == COMMANDS
    assert re.fullmatch(r"fwprof \d+\.\d+\.\d+\n", fwprof("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_use_real_options(command):
    text = fwprof(command, "--help").stdout
    prose, examples = text.split("\nExamples:\n")
    assert max(map(len, prose.splitlines())) <= 80
    options = options_of(command)
    assert len(options) == len(set(options))
    uses = re.findall(rf"^    .*?fwprof {command}\b(.*?)(?: -- .*| [|&].*|\))?$", examples, re.M)
    assert uses
    for use in uses:
        assert {word for word in shlex.split(use) if word.startswith("--")} <= set(options)


@pytest.mark.parametrize("command", COMMANDS)
def test_man_renders_each_page_with_every_option(command):
    Path("page.1").write_text(fwprof("help", command, "--man").stdout)
    page = output_of("man", "--warnings", "-l", "page.1", quiet=True,
                     env={**os.environ, "MANWIDTH": "80", "LC_ALL": "C.UTF-8"})
    assert f"fwprof-{command} - " in page and "EXAMPLES" in page
    assert set(options_of(command)) - set(re.findall(r"--[\w-]+", page)) == {"--help"}


def completions(shell, line):
    Path("script").write_text(fwprof("help", "--completion", shell).stdout)
    if shell == "fish":
        text = output_of("fish", "--no-config", "-c", "source script; complete -C $argv", line,
                         quiet=True)
        return [entry.split("\t")[0] for entry in text.splitlines()]
    return output_of("bash", "-c", 'source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                     '_fwprof; echo "${COMPREPLY[@]}"', "bash", *line.split(" "),
                     quiet=True).split()


@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_completion(shell):
    assert completions(shell, "fwprof rep") == ["report"]
    assert completions(shell, "fwprof report --in") == ["--inline"]
    assert sorted(completions(shell, "fwprof report --by f")) == ["file", "function"]


def test_completion_in_zsh():
    Path("_fwprof").write_text(fwprof("help", "--completion", "zsh").stdout)
    with Tmux(shell=["zsh", "-f"]) as tmux:
        tmux.enter(f"path+={FWPROF.parent}; fpath+=$PWD; autoload compinit; compinit -u -D; "
                   "echo ready$?")
        tmux.wait_for("ready0")
        tmux.keys("fwprof rep", "Tab", "--inl", "Tab", "--by con", "Tab")
        assert tmux.wait_for("fwprof report --inline --by context")
