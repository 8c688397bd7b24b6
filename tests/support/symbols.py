"""Small programs that are linked and never run, for the tests of names and lines."""

from pathlib import Path

from support.fwprof import FIRMWARE, cached, digest, fwprof, report
from support.image import functions
from support.process import output_of

SOURCES = FIRMWARE / "symbols"
GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-mthumb"]
CLANG = ["clang", "--target=thumbv7m-none-eabi", "-Wno-unknown-attributes"]
C_FILES = ("first.c", "second.c", "routines.S")


def build(*flags, base=0x08000000, compiler=GCC, sources=C_FILES):
    def make(elf):
        objects = [elf.with_name(f"{source}.o") for source in sources]
        for source, path in zip(sources, objects):
            output_of(*compiler, "-O2", "-g", "-ffunction-sections", "-fno-exceptions", *flags,
                      "-c", SOURCES / source, "-o", path)
        output_of(*GCC, *(flag for flag in flags if flag == "-flto"), "-g", "-nostdlib", *objects,
                  f"-Wl,--gc-sections,-e,main,-Ttext={base:#x},-z,noexecstack", "-o", elf)

    return cached("symbols.elf", digest(*sorted(SOURCES.iterdir()), *compiler, *flags, base,
                                        *sources), make)


def code_of(elf):
    return sorted({at for span in functions(elf).values() for at in span[::2]})


def profile(elf, addresses, *options):
    Path("pcs.txt").write_text("".join(f"{at:#x}\n" for at in addresses))
    fwprof("import", elf, "pcs.txt", "--format", "addresses")
    return report(*options)
