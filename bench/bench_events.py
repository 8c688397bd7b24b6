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
from support.events import situation
from support.fwprof import FIRMWARE, FWPROF, ROOT, build_firmware, fwprof

EVENTS = 6 * 16000
LONG_ROUNDS = 110_000
LONG_EVENTS = LONG_ROUNDS * 91 // 10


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
    size = int(re.findall(rb"(\d+) bytes", printed)[0])
    return [f"{added / EVENTS:.1f}", f"{size / EVENTS:.2f}"]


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
    others: list[list[object]] = [[name, "RTT", *cost(board, "-DRTT"), "", ""]
                                  for name, board in BOARDS.items() if board != m3]
    rows: list[list[object]] = [
        ["Cortex-M3", "RTT", *cost(m3, "-DRTT"), longest_masked(m3), "40; 4.0; 60"],
        ["Cortex-M3", "pull", *cost(m3), "", "40"],
        ["Cortex-M3, in portable C", "RTT", *cost(m3, "-DRTT", "-DFWPROF_PORTABLE"), "", ""],
        ["Cortex-M0", "RTT", *cost(m0, "-DRTT"), longest_masked(m0), "55"],
        *others,
        ["Peer: SystemView, Cortex-M3", "RTT", 109, 4.75, 126, ""],
        ["Peer: SystemView, Cortex-M0", "RTT", 179, 4.75, "", ""]]
    print_section(
        "A timed event", """The mean over task switches, interrupts' entries and exits, spans'
        begins and ends, and 16-bit values, one of each in turn, under 65,536 ticks apart, in a
        block of 16 KB (10 KB on the M0). It is all in: the call site, names, packets, framing, the
        check and the transport, as the difference from a build with no events, by `run --exact` at
        -O2. ColdFire's clock is a function. The longest masked stretch is from a run with the
        longest names, times and values. SEGGER's SystemView was measured apart, on the same
        mix.""",
        ["CPU", "Wire", "Instructions", "Wire bytes", "Longest masked", "Target"], rows)
    calls = ["span_begin", "value", "event_interrupt_enter"]
    print_section(
        "The footprint of events", """Bytes of flash that those events add to the sampler with RTT
        and tasks, on Cortex-M3 with `--gc-sections`.""",
        ["`.events`", "Flash at -Os", "Flash at -O2", "Target"],
        [[f"`fwprof_{kind}`", *(added_flash(level, kind, *calls) for level in ["-Os", "-O2"]),
          "1,536"] for kind in ["streamed_events", "events"]])


def print_import() -> None:
    elf = situation("without_timer", "-DCHUNK=0", f"-DROUNDS={LONG_ROUNDS}")
    assert run_alone("mps2-an385", elf)[0] == 0
    run = Path("fwprof.stream").read_bytes()
    rows = []
    for runs in [10, 100]:
        with open("long.bin", "wb") as file:
            file.writelines([run] * runs)
        costs = [cost_of([FWPROF, *words], repeats=1)
                 for words in [["import", elf, "long.bin"], ["report"], ["latency"]]]
        events = runs * LONG_EVENTS
        heading = fwprof("report").stdout
        # The count there has the profiler's own interrupts too.
        assert int(re.findall(r"([\d,]+) events", heading)[0].replace(",", "")) >= events
        rows.append([f"{events:,}", *(f"{each.cpu_seconds:.2f} s" for each in costs),
                     f"{events / (costs[0].cpu_seconds + costs[1].cpu_seconds) / 1e6:.0f}", "10",
                     f"{max(each.peak_megabytes for each in costs):.0f} MB",
                     f"{cost_of(['cat', 'long.bin'], repeats=1).cpu_seconds:.2f} s"])
    print_section(
        "Long streams of events", """CPU time to import a stream of every kind of event, to report
        it, and to list its latencies. The rate is of the first two.""",
        ["Events", "Import", "Report", "Latency", "Millions a second", "Target", "Memory",
         "Peer: `cat`"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_target()
        print_import()
