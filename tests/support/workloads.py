"""Real programs as firmware for the Cortex-M boards. Each run of one ELF is the same.

Each function gives a cached ELF, and takes build_firmware's `board`, `profile`, `options` and
`flags`. The libraries are slow to compile, and are built once for each CPU, instrumenting flag and
set of `flags`: changing `rounds` or `options` costs only a link.
"""

import re
import shutil
import subprocess
from pathlib import Path

from support.fwprof import FIRMWARE, ROOT, build_firmware, cached, digest

DUKTAPE = Path("/usr/share/duktape")
STB = Path("/usr/include/stb")
CLANG = ["clang", "--target=thumbv7m-none-eabi", "-mcpu=cortex-m3", "-fshort-enums", "-g",
         "-ffunction-sections", "-fdata-sections", "-isystem", "/usr/lib/arm-none-eabi/include"]
INSTRUMENTING = {"calls": ["-pg"], "timed": ["-finstrument-functions"]}


def library(source, board, profile, flags):
    """An object, compiled as tools/build-firmware would."""
    settings = (ROOT / "boards" / board / "board.ini").read_text()
    cpu_flags = re.search(r"^cpu_flags *=(.*)", settings, re.MULTILINE)[1].split()
    compiler = shutil.which("arm-none-eabi-gcc")
    command = [compiler, "-mthumb", *cpu_flags, "-O2", "-g", "-ffunction-sections",
               "-fdata-sections", *INSTRUMENTING.get(profile, []),
               *(flag for flag in flags if not flag.startswith(("-Wl,", "-T", "-DFWPROF_")))]
    launcher = ["ccache"] if shutil.which("ccache") else []

    def make(path):
        subprocess.run([*launcher, *command, "-x", "c", "-c", source, "-o", path], check=True,
                       cwd=source.parent)

    key = digest(source, Path(compiler).stat().st_mtime, *command)
    return cached(f"{source.stem}.o", key, make)


def duktape(rounds=1, board="mps2-an385", profile="none", options=(), flags=(), extra=(),
            link_flags=(), engine=None):
    """The JavaScript engine, with longjmp and deep recursion. The last three spare its library."""
    example = ROOT / "examples" / "duktape"
    script = digest(example / "workload.js")
    return build_firmware(
        example / "main.c", engine or library(DUKTAPE / "duktape.c", board, profile, flags),
        *extra, board=board, profile=profile, options=options,
        flags=[*flags, f"-I{DUKTAPE}", f"-I{example}", f"-DROUNDS={rounds}", f"-DSCRIPT_{script}",
               *link_flags])


def duktape_by_clang(*flags):
    """The engine's object for mps2-an385, to pass to duktape as `engine`."""
    command = [*CLANG, "-O2", "-fomit-frame-pointer", "-fdebug-info-for-profiling", *flags]
    profiles = [Path(flag.partition("=")[2]) for flag in flags if "-sample-use=" in flag]
    return cached("duktape.o", digest(*profiles, *command), lambda path: subprocess.run(
        [*command, "-c", DUKTAPE / "duktape.c", "-o", path], check=True))


def images(rounds=1, board="mps2-an385", profile="none", options=(), flags=()):
    """The stb JPEG and PNG codecs, with soft floating point."""
    reader = ["-DSTB_IMAGE_IMPLEMENTATION", "-DSTBI_ONLY_JPEG", "-DSTBI_ONLY_PNG",
              "-DSTBI_NO_STDIO", "-DSTBI_NO_LINEAR", "-DSTBI_NO_THREAD_LOCALS"]
    writer = ["-DSTB_IMAGE_WRITE_IMPLEMENTATION", "-DSTBI_WRITE_NO_STDIO"]
    return build_firmware(
        FIRMWARE / "workloads" / "images.c",
        library(STB / "stb_image.h", board, profile, [*flags, *reader]),
        library(STB / "stb_image_write.h", board, profile, [*flags, *writer]),
        board=board, profile=profile, options=options,
        flags=[*flags, f"-I{STB}", f"-DROUNDS={rounds}"])


def ledger(rounds=1, board="mps2-an385", profile="none", options=(), flags=()):
    """C++, with containers, virtual calls and exceptions. Each variant is compiled whole."""
    return build_firmware(FIRMWARE / "workloads" / "ledger.cpp", board=board, profile=profile,
                          options=options, flags=[*flags, "-Wno-psabi", f"-DROUNDS={rounds}"])
