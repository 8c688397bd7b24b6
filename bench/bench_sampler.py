"""What a timer sample costs on Cortex-M: instructions, bytes on the wire, flash and RAM."""

import contextlib
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import print_section
from support.boards import qemu_command
from support.emulation import exact
from support.fwprof import ROOT, build_firmware, fwprof, report

CORES = {"M0": "microbit", "M3": "mps2-an385", "M4F": "mps2-an386", "M33": "mps2-an505"}
TIMERS = {"systick": "SysTick", "timer": "spare timer", "nmi": "NMI"}
FAST_PATH = ("_Handler", "fwprof_systick_handler", "fwprof_timer_handler", "acknowledge",
             "set_period", "timer_now", "classic_tick")
UART_BYTES = 115200 / 10
RUNTIME = ROOT / "runtime"


@dataclass
class SampleCost:
    handler: float
    whole: float
    wire_bytes: float

    def cells(self) -> list[str]:
        return [f"{self.handler:.1f}", f"{self.whole:.1f}", f"{self.wire_bytes:.2f}"]


def is_profiler(name: str, file: str) -> bool:
    """The task hook is left out, as its cost is by the switch and not by the sample."""
    return name != "fwprof_task_switch" and (
        name.endswith(FAST_PATH) or "/runtime/" in file or file.endswith("timers.c"))


def measure(core: str = "M3", timer: str = "systick", wire: str = "semihosting",
            profile: str = "sample", flags: Sequence[str] = ()) -> SampleCost:
    elf = build_firmware("sampling/metered.c", board=CORES[core], profile=profile,
                         options=["--timer", timer, "--transport", wire,
                                  *(["--memory", 4096] if profile == "sample" else [])],
                         flags=[f"-D{wire.upper()}", *flags])
    rows = exact(elf, "--flat", board=CORES[core])["rows"]
    subprocess.run(qemu_command(CORES[core], elf), stdin=subprocess.DEVNULL, capture_output=True,
                   check=True)
    fwprof("import", elf, "fwprof.stream")
    result = report()
    assert not any(result["losses"].values())
    ours = [row for row in rows if is_profiler(row["name"], row["file"] or "")]
    return SampleCost(
        sum(row["self"] for row in ours if row["name"].endswith(FAST_PATH)) / result["total"],
        sum(row["self"] for row in ours) / result["total"],
        Path("fwprof.stream").stat().st_size / result["total"])


def classic_handler() -> float:
    elf = build_firmware("sampling/metered.c", flags=["-DCLASSIC"])
    rows = {row["name"]: row["self"] for row in exact(elf, "--flat")["rows"]}
    entry = int(rows["SysTick_Handler"])
    return (entry + int(rows["classic_tick"])) / (entry / 5)


def print_instructions() -> SampleCost:
    plain = measure()
    rows = [["M3", "SysTick", "semihosting", *plain.cells(), "26; 45 in all"]]
    for core, timer, wire in [
            ("M3", "systick", "rtt"), ("M3", "systick", "pull"), ("M3", "timer", "semihosting"),
            ("M3", "timer", "rtt"), ("M3", "timer", "pull"), ("M3", "nmi", "pull"),
            *((core, timer, wire) for core in ["M0", "M4F", "M33"]
              for timer, wire in [("systick", "semihosting"), ("timer", "pull")])]:
        rows.append([core, TIMERS[timer], wire, *measure(core, timer, wire).cells(),
                     "45" if timer != "systick" else ""])
    rows.append(["M3", "SysTick, in portable C", "semihosting",
                 "", *measure(flags=["-DFWPROF_PORTABLE"]).cells()[1:], ""])
    rows.append(["M3", "Peer: a classic histogram, no dither", "none", f"{classic_handler():.1f}",
                 "", "", ""])
    print_section(
        "A timer sample", """Mean instructions a sample at 10,000 Hz in a 4 KB block, counted by
        `run --exact`, without the core's own exception entry and exit. "Handler" is the assembly
        path, with the jump from the vector and the timer's own functions. "In all" adds the slow
        samples, framing, the check and the flush. The peer is our own model of the handler in the
        gprof ports.""",
        ["Core", "Timer", "Wire", "Handler", "In all", "Wire bytes", "Target"], rows)
    return plain


def print_context(plain: SampleCost) -> None:
    task = measure(flags=["-DTASKS"])
    rows = [["The PC alone", *plain.cells(), "as above"],
            ["With its task", *task.cells(), f"{plain.handler + 10:.0f} in the handler"]]
    for size in [64, 256, 1280]:
        stack = measure(profile="stacks", flags=[f"-DSTACK_BYTES={size}", "-DMILLISECONDS=300"])
        rows.append([f"With a stack of about {size:,} bytes", "", f"{stack.whole:,.0f}",
                     f"{stack.wire_bytes:,.0f}", ""])
    print_section(
        "Tasks and stacks on the target", """The same, on Cortex-M3 with SysTick and semihosting.
        Duktape's stack is about 1,280 bytes deep at the median.""",
        ["Sample", "Handler", "In all", "Wire bytes", "Target"], rows)


def uart_run(rate: int) -> tuple[int, int]:
    """The samples that arrive in ten seconds, and those that are dropped."""
    elf = build_firmware("sampling/wires.c", options=["--runtime"], flags=[
        f"-DRATE={rate}", f"-DBYTES_PER_SECOND={UART_BYTES:.0f}", "-DMILLISECONDS=10000"])
    subprocess.run(qemu_command("mps2-an385", elf), stdin=subprocess.DEVNULL, capture_output=True,
                   check=True)
    fwprof("import", elf, "wire.bin")
    result = report()
    return result["total"], result["losses"]["dropped_samples"]


def print_uart() -> None:
    samples, dropped = uart_run(2500)
    size = Path("wire.bin").stat().st_size / samples
    print_section(
        "A UART at 115,200 baud", """Ten seconds at 2,500 Hz, through a wire that takes 11,520
        bytes a second, with 256-byte reads and a block of 2 KB. The highest rate is what those
        bytes a sample allow.""",
        ["Dropped", "Wire bytes a sample", "Highest rate", "Target"],
        [[dropped, f"{size:.2f}", f"{UART_BYTES / size:,.0f} Hz", "2,500 Hz"]])


def footprint(level: str, *features: str) -> list[str]:
    sources = [source for folder in ["core", "transport", "port/cortex-m"]
               for source in (RUNTIME / folder).glob("*.[cS]")]
    library = Path(f"runtime{level}.o")
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-nostdlib"]
    if not library.exists():
        subprocess.run([*compiler, level, "-ffunction-sections", "-fdata-sections", "-r",
                        f"-I{RUNTIME}/port/cortex-m", "-Wl,--unique", "-o", library, *sources],
                       check=True)
    roots = [f"-Wl,-u,fwprof_{name}" for name in ["stop", "systick", "systick_handler", *features]]
    subprocess.run([*compiler, "-Wl,--gc-sections,-e,fwprof_start", *roots, library], check=True)
    sizes = subprocess.run(["arm-none-eabi-size", "a.out"], capture_output=True, text=True)
    text, data, bss = map(int, sizes.stdout.splitlines()[1].split()[:3])
    return [f"{text + data:,}", str(data + bss)]


def print_footprint() -> None:
    builds = {"semihosting": ["semihosting"], "pull": ["pull", "read"], "RTT": ["rtt"],
              "RTT, with stacks and tasks": ["rtt", "stacks", "task_switch"]}
    print_section(
        "The sampler's footprint", """Bytes that the runtime adds on Cortex-M3 with SysTick and
        `--gc-sections`, beside the user's block. SEGGER's SystemView is reported at 1.4 to 2.1 KB
        of flash; it is not measured here.""",
        ["Wire", "Flash at -Os", "Flash at -O2", "RAM", "Target"],
        [[name, footprint("-Os", *features)[0], *footprint("-O2", *features),
          "2,048; 128" if len(features) < 3 else ""] for name, features in builds.items()])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_context(print_instructions())
        print_uart()
        print_footprint()
