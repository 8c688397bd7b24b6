"""Naming addresses beside addr2line, and how the cost grows with the size of the ELF."""

import random
import tempfile
from pathlib import Path

from measure import cost_of, print_section
from support import workloads
from support.fwprof import FWPROF
from support.image import functions
from support.process import output_of

ADDRESSES = 100_000
UNIT_FUNCTIONS = 100
GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-mthumb"]


def write_addresses(path: Path, addresses: list[int]) -> Path:
    random.Random(1).shuffle(addresses)
    path.write_text("".join(f"{address:#x}\n" for address in addresses))
    return path


def seconds_to_resolve(elf: Path, addresses: Path) -> tuple[float, float]:
    capture = addresses.with_name("capture")
    ours = [FWPROF, "import", elf, addresses, "--format", "addresses", "-o", capture]
    theirs = ["arm-none-eabi-addr2line", "-f", "-i", "-e", elf]
    return (cost_of(ours, repeats=5).cpu_seconds,
            cost_of(theirs, input_path=str(addresses)).cpu_seconds)


def compare_on_duktape(folder: Path) -> None:
    elf = workloads.duktape()
    code = sorted({address for span in functions(elf).values() for address in span[::2]})
    chosen = write_addresses(folder / "pcs.txt", random.Random(1).sample(code, ADDRESSES))
    ours, theirs = seconds_to_resolve(elf, chosen)
    print_section(
        "Naming addresses",
        f"""CPU seconds to take {ADDRESSES:,} distinct PCs in Duktape to function, line and inline
        chain. fwprof's figure is the whole of `fwprof import`: it includes reading the ELF and
        writing the capture file.""",
        ["Program", "Seconds", "Target"],
        [["`fwprof import`", f"{ours:.3f}", "no slower than addr2line"],
         ["`addr2line -f -i`", f"{theirs:.3f}", ""]])


def build_program(folder: Path, count: int) -> Path:
    """Many copies of one unit's assembly, each with names of its own, are quick to build."""
    source = folder / "unit.c"
    source.write_text(
        "extern volatile int main;\n"
        "static inline int mix(int x)\n{\n    return x * main + 3;\n}\n" + "".join(
            f"int UNIT_{i}(int x)\n{{\n    while (main > {i})\n        x = mix(x);\n"
            "    return mix(x + 1);\n}\n" for i in range(UNIT_FUNCTIONS)))
    assembly = output_of(*GCC, "-O2", "-g", "-S", source, "-o", "-")
    objects = []
    for unit in range(count // UNIT_FUNCTIONS):
        objects.append(folder / f"unit{unit}.o")
        if not objects[-1].exists():
            text = assembly.replace("UNIT", f"unit{unit}").replace("unit.c", f"unit{unit}.c")
            output_of("arm-none-eabi-as", "-o", objects[-1], input=text)
    elf = folder / f"{count}.elf"
    output_of(*GCC, "-nostdlib", "-Wl,-e,unit0_0,--defsym=main=0x20000000", *objects, "-o", elf)
    return elf


def compare_sizes(folder: Path) -> None:
    costs = []
    for count in 2000, 20_000:
        elf = build_program(folder, count)
        addresses = [address for span in functions(elf).values() for address in span[::8]]
        costs.append(seconds_to_resolve(elf, write_addresses(folder / "pcs.txt", addresses)))
    small, large = costs
    print_section(
        "The size of the ELF",
        """CPU seconds to read an ELF with DWARF and inlined calls, and to name a PC every 8 bytes
        of its code.""",
        ["Program", "2,000 functions", "20,000 functions", "Growth", "Target"],
        [[name, f"{small[i]:.3f}", f"{large[i]:.3f}", f"{large[i] / small[i]:.1f} times", target]
         for i, (name, target) in enumerate([("`fwprof import`", "12 times"),
                                             ("`addr2line -f -i`", "")])])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        compare_on_duktape(Path(name))
        compare_sizes(Path(name))


if __name__ == "__main__":
    main()
