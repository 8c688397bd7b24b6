"""`top` in tmux, on the simulated chip."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.fwprof import FWPROF, fwprof, report, wait_until
from support.sim import Chip, assert_workload_shares, workload
from support.terminal import Tmux


def samples_on(screen):
    match = re.search(r"([\d,]+) samples, ", screen)
    return int(match[1].replace(",", "")) if match else 0


@contextmanager
def top(chip, *options, before=""):
    """tmux with top running. Once it has ended, the screen shows its status and the tty's state."""
    Path("start").write_text(
        f"{before}echo $$ > pid; exec {FWPROF} top {chip.elf} --dap {chip.dap_address} "
        "--interval 0.1 " + " ".join(options))
    with Tmux() as tmux:
        tmux.enter("echo marker$((1 + 1)); before=$(stty -g); sh start; status=$?; "
                   '[ "$(stty -g)" = "$before" ] && echo "restored, status $status"')
        tmux.wait_for(lambda screen: "sixty" in screen and samples_on(screen) > 0)
        yield tmux


def quit_top(tmux):
    tmux.keys("q")
    return assert_restored(tmux, 0)


def assert_restored(tmux, status):
    screen = tmux.wait_for(f"restored, status {status}")
    assert "marker2" in screen and "q quit" not in screen
    assert tmux.run("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"
    return screen


def test_it_pauses_resets_regroups_and_saves():
    with Chip(workload()) as chip, top(chip) as tmux:
        screen = tmux.wait_for(lambda screen: samples_on(screen) > 2000
                               and re.search(r"[1-9][\d,]* a second", screen))
        assert "method pcsr" in screen and "nothing lost" in screen
        assert re.findall(r" (sixty|thirty|ten)$", screen, re.M) == ["sixty", "thirty", "ten"]

        tmux.keys("p")
        paused = samples_on(tmux.wait_for("PAUSED"))
        reads = chip.stats()["pcsr_reads"]
        wait_until(lambda: chip.stats()["pcsr_reads"] > reads + 3000, "sampling to go on")
        tmux.keys("s")
        assert samples_on(tmux.wait_for("Saved")) == paused
        assert report()["total"] > paused
        assert_workload_shares(report())

        tmux.keys("r")
        assert "Waiting for samples" in tmux.wait_for("Reset.")
        tmux.keys("p", "g")
        tmux.wait_for(lambda screen: re.search(r"workload\.c:\d+  sixty", screen))
        tmux.run("resize-window", "-x", 60, "-y", 10)
        tmux.wait_for(lambda screen: "more row" in screen and "q quit" in screen.splitlines()[9])
        tmux.run("resize-window", "-x", 80, "-y", 24)
        quit_top(tmux)


def save_after(tmux, samples):
    tmux.wait_for(lambda screen: samples_on(screen) > samples)
    tmux.keys("s")
    return int(re.search(r"Saved ([\d,]+)", tmux.wait_for("Saved"))[1].replace(",", ""))


def test_what_it_saves_has_times_that_count_from_a_reset():
    with Chip(workload()) as chip, top(chip) as tmux:
        for _ in "before", "after":
            total = save_after(tmux, 2000)
            whole = report()
            assert whole["total"] == total and not whole["warnings"]
            halves = [report(edge, whole["seconds"] / 2)["total"] for edge in ("--to", "--from")]
            assert sum(halves) == total and min(halves) > 0
            assert report("--to", whole["seconds"] / 10)["total"] > 0
            tmux.keys("r")
            tmux.wait_for("Reset.")
        quit_top(tmux)


def test_it_saves_the_sums_where_it_has_no_room_for_times():
    with Chip(workload()) as chip, top(chip, before="ulimit -f 32; ") as tmux:
        assert save_after(tmux, 10000) == report()["total"]
        tmux.wait_for("Their times are lost")
        assert "File too large" in quit_top(tmux).replace("\n", "")
    assert "has no times" in fwprof("timeline", status=1).stderr


def test_it_shows_the_idle_share():
    with Chip(workload("SLEEP")) as chip, top(chip) as tmux:
        screen = tmux.wait_for(lambda screen: samples_on(screen) > 3000)
        assert 75 < float(re.search(r"idle ([\d.]+)%", screen)[1]) < 85
        quit_top(tmux)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_restores_the_terminal_and_the_target(number):
    with Chip(workload()) as chip, top(chip, "--method halt --max-stopped 100") as tmux:
        os.kill(int(Path("pid").read_text()), number)
        assert_restored(tmux, 0)
        assert not chip.stats()["halted"]


def test_a_closed_terminal_leaves_the_target_running():
    # The signals of a closing terminal can hang LeakSanitizer's check at exit.
    unchecked = "export LSAN_OPTIONS=detect_leaks=0; "
    with Chip(workload()) as chip:
        with top(chip, "--method halt --max-stopped 100", before=unchecked):
            status = Path(f"/proc/{int(Path('pid').read_text())}/stat")
        wait_until(lambda: subprocess.run(["grep", "-qv", " Z ", status]).returncode, "top to end")
        assert not chip.stats()["halted"]


def test_a_lost_link_restores_the_terminal_and_says_so():
    with Chip(workload()) as chip, top(chip) as tmux:
        chip.command("drop")
        assert "closed the connection" in assert_restored(tmux, 1).replace("\n ", "")


def test_a_pipe_gets_plain_pictures_until_it_closes():
    with Chip(workload()) as chip:
        options = ["top", chip.elf, "--dap", chip.dap_address, "--interval", "0.1"]
        text = fwprof(*options, "--duration", 2).stdout
        assert text.count("sixty") > 1 and "\x1b" not in text and "--limit" not in text
        text = fwprof(*options, "--samples", 100).stdout
        assert "100 samples" in text and "sixty" in text
        with subprocess.Popen([FWPROF, *options], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.stdout.close()
            assert process.wait(60) == 0
    assert os.listdir() == []
