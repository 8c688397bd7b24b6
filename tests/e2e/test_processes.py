"""How fwprof and the programs that it starts live and end."""

import os
import signal
from pathlib import Path

import pytest

from support.emulation import fwprof_in_background, run
from support.fwprof import build_firmware, report, wait_until
from support.sim import Chip, workload


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_an_emulator_is_out_of_reach_of_ctrl_c_and_dies_with_fwprof():
    Path("qemu").write_text("#!/bin/sh\necho $$ > new; mv new pid; exec sleep 600\n")
    Path("qemu").chmod(0o755)
    with fwprof_in_background("run", build_firmware("gate.c"), "--machine", "mps2-an385", "--exact",
                              "--qemu", "./qemu") as process:
        wait_until(Path("pid").exists, "the emulator")
        pid = int(Path("pid").read_text())
        assert os.getpgid(pid) != os.getpgid(process.pid)
    wait_until(lambda: not is_alive(pid), "the emulator's end")


@pytest.mark.parametrize("closed", [[0], [0, 1, 2]])
def test_closed_standard_streams_do_no_harm(closed):
    run(build_firmware("gate.c"), "--exact", "--flat",
        preexec_fn=lambda: [os.close(descriptor) for descriptor in closed])
    assert report()["total"] > 0 and not report()["warnings"]


def test_a_capture_under_nohup_outlives_its_terminal():
    def total():
        return Path("profile.fwprof").exists() and report()["total"]

    with Chip(workload()) as chip, fwprof_in_background(
            "record", chip.elf, "--dap", chip.dap_address,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as process:
        wait_until(total, "the first flush")
        process.send_signal(signal.SIGHUP)
        for _ in range(2):
            seen = total()
            wait_until(lambda: total() > seen, "another flush")
        process.terminate()
        assert process.wait(120) == 0
