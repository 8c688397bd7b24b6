"""What a timed event costs the target, and how fast the host imports them."""

import contextlib
import re
import subprocess
import tempfile
from pathlib import Path

from bench_ports import BOARDS
from bench_sampler import footprint
from measure import cost_of, print_section
from support.boards import board_settings, qemu_command, run_alone
from support.emulation import exact
from support.fwprof import FIRMWARE, FWPROF, ROOT, build_firmware, fwprof

EVENTS = 6 * 16000
LONG_RUN = 2_000_000


def metered(board: str, *flags: str) -> Path:
    port = ROOT / "runtime" / "port" / board_settings(board)["port"]
    return Path(build_firmware("events/metered.c", board=board, options=["--runtime"],
                               flags=[f"-I{FIRMWARE}", f"-I{ROOT}/runtime", f"-I{port}", *flags,
                                      *["-DMEMORY=10240"] * (board == "microbit")]))


def cost(board: str, *flags: str) -> list[str]:
    elf = metered(board, *flags)
    status, printed = run_alone(board, elf)
    assert status == 0, printed
    bare = metered(board, "-DBARE", "-DFWPROF_DISABLE")
    added = exact(elf, "--flat", board=board)["total"] - exact(bare, "--flat", board=board)["total"]
    return [f"{added / EVENTS:.1f}", f"{int(re.findall(rb'([0-9]+) bytes', printed)[0]) / EVENTS:.2f}"]


def longest_masked(board: str) -> int:
    """From QEMU's log of each instruction in the runtime, and the disassembly."""
    elf = metered(board, "-DAWKWARD", "-DROUNDS=800")
    listing = subprocess.check_output(["arm-none-eabi-objdump", "-d", elf], text=True)
    change = {int(address, 16): 1 if word == "cpsid" else -1 for address, word in
              re.findall(r"^ *(\w+):.*\t(cpsid|msr(?=\tPRIMASK))", listing, re.M)}
    spin = re.findall(r"^(\w+) <spin>:\n(?:.+\n)*\n(\w+) <", listing, re.M)[0]
    outside = f"0..{int(spin[0], 16) - 1:#x},{int(spin[1], 16):#x}..0xffffff"
    subprocess.run([*qemu_command(board, elf), "-singlestep", "-d", "exec,nochain", "-dfilter",
                    outside, "-D", "exec.log"], stdin=subprocess.DEVNULL, capture_output=True,
                   check=True)
    depth = run = longest = 0
    last = None
    for address in re.findall(r"^Trace.*?/(\w+)/", Path("exec.log").read_text(), re.M):
        # An access to a device is logged twice.
        if address != last:
            run = run + 1 if depth else 0
            depth += change.get(int(address, 16), 0)
            longest = max(longest, run)
        last = address
    return longest


def added_flash(level: str, *features: str) -> str:
    common = ["rtt", "task_switch"]
    sizes = [int(footprint(level, *common, *more)[0].replace(",", "")) for more in [features, []]]
    return f"{sizes[0] - sizes[1]:,}"


def print_target() -> None:
    m3, m0 = "mps2-an385", "microbit"
    rows = [["Cortex-M3", "pull", *cost(m3), longest_masked(m3), "40; 4.0; 60"],
            ["Cortex-M3", "RTT", *cost(m3, "-DRTT"), "", ""],
            ["Cortex-M3, in portable C", "pull", *cost(m3, "-DFWPROF_PORTABLE"), "", ""],
            ["Cortex-M0", "pull", *cost(m0), longest_masked(m0), "55"],
            *([name, "pull", *cost(board), "", ""] for name, board in BOARDS.items() if board != m3),
            ["Peer: SystemView, Cortex-M3", "RTT", 109, 4.75, 126, ""],
            ["Peer: SystemView, Cortex-M0", "RTT", 179, 4.75, "", ""]]
    print_section(
        "A timed event", """The mean over task switches, interrupts' entries and exits, spans' begins
        and ends, and 16-bit values, one of each in turn, less than 65,536 ticks apart. It is all
        in: the call site, names, packets, framing, the check and the transport, as the difference
        from a build with no events, by `run --exact` at -O2. The longest masked stretch is from a
        run with the longest names, times and values. SEGGER's SystemView was measured apart, on the
        same mix.""",
        ["CPU", "Wire", "Instructions", "Wire bytes", "Longest masked", "Target"], rows)
    calls = ["events", "span_begin", "value", "event_interrupt_enter"]
    print_section(
        "The footprint of events", """Bytes of flash that those events add to the sampler with RTT
        and tasks, on Cortex-M3 with `--gc-sections`.""",
        ["Flash at -Os", "Flash at -O2", "Target"],
        [[added_flash("-Os", *calls), added_flash("-O2", *calls), "1,536"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_target()
