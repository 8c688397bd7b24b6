"""Debug information is found wherever toolchains put it, or a warning gives the true cause."""

import re
import shutil
from pathlib import Path

import pytest

from support.fwprof import fwprof, warnings
from support.image import ask, functions, resolve
from support.process import output_of
from support.symbols import C_FILES, CLANG, GCC, SOURCES, code_of, profile

ELF = Path("build/app.elf")
COMPILERS = {"gcc": GCC, "clang": CLANG}
OBJCOPY = "arm-none-eabi-objcopy"


def build(compiler, *flags, sources=(*C_FILES, "layout.c")):
    """As a build system does it, with the objects in a folder of their own."""
    Path("build/objects").mkdir(parents=True, exist_ok=True)
    objects = [f"objects/{Path(source).stem}.o" for source in sources]
    for source, path in zip(sources, objects):
        output_of(*COMPILERS[compiler], "-O2", "-ffunction-sections", "-fno-exceptions", *flags,
                  "-c", SOURCES / source, "-o", path, cwd="build")
    output_of(*GCC, "-nostdlib", *objects, "-o", ELF.name,
              "-Wl,--gc-sections,-e,main,-u,current,-Ttext=0,-z,noexecstack", cwd="build")
    return ELF


def all_about(elf, addresses):
    return resolve(elf, addresses), ask(elf, ["members task base.level name", "problem"])


def reference(compiler, *flags, **options):
    """The addresses of the same code with its DWARF in the plainest place, and all about them."""
    addresses = code_of(build(compiler, *flags, **options))
    places, answers = known = all_about(ELF, addresses)
    assert max(map(len, places)) > 1 and answers == ["6+2 8+c", ""]
    return addresses, known


def warning_of(elf, code):
    result = warnings(profile(elf, functions(ELF)["main"][2:3]))
    assert "-g" not in result[code].split(), "it was built with -g"
    return result[code]


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_split_dwarf(compiler, version):
    addresses, known = reference(compiler, f"-gdwarf-{version}")
    build(compiler, "-g", f"-gdwarf-{version}", "-gsplit-dwarf")
    assert all_about(ELF, addresses) == known

    Path("build").rename("moved")
    assert all_about("moved/app.elf", addresses) == known
    for path in Path("moved/objects").glob("*.dwo"):
        path.rename(Path("moved") / path.name)
    assert all_about("moved/app.elf", addresses) == known

    # llvm-dwp 14 cannot read GCC's version 5, nor GNU's dwp any.
    if (compiler, version) != ("gcc", 5):
        output_of("llvm-dwp", *Path("moved").glob("*.dwo"), "-o", "app.elf.dwp")
        shutil.copy("moved/app.elf", "app.elf")
        assert all_about("app.elf", addresses) == known


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-gsplit-dwarf"]), ("clang", ["-gsplit-dwarf=single"]),
    ("clang", ["-gsplit-dwarf", "-fsplit-dwarf-inlining"]),
    ("gcc", ["-gdwarf-4", "-fdebug-types-section"]), ("gcc", ["-fdebug-types-section"])],
    ids=lambda value: "".join(value))
def test_other_ways_to_split_cpp_and_types(compiler, flags):
    sources = ["names.cpp", "layout.c"]
    addresses, known = reference(compiler, "-g", sources=sources)
    assert all_about(build(compiler, "-g", *flags, sources=sources), addresses) == known


def test_a_dwo_file_that_is_missing_or_from_another_build():
    build("gcc", "-g", "-gsplit-dwarf", "-Dsink=other")
    stale = Path("build/objects/first.dwo").read_bytes()
    build("gcc", "-g", "-gsplit-dwarf")
    Path("build/objects/first.dwo").write_bytes(stale)
    assert "first.dwo is from another build" in warning_of(ELF, "partial-debug-info")
    shutil.rmtree("build/objects")
    assert "first.dwo is missing (3 such files" in warning_of(ELF, "partial-debug-info")
    [[(name, path, line)]] = resolve(ELF, [functions(ELF)["in_bare_text"].start])
    assert (name, path) == ("in_bare_text", str(SOURCES / "first.c")) and line


@pytest.mark.parametrize("method", ["zlib-gabi", "zlib-gnu", "zstd"])
def test_compressed(method):
    addresses, known = reference("gcc", "-g")
    output_of("objcopy", f"--compress-debug-sections={method}", ELF, "app.elf")
    assert Path("app.elf").stat().st_size < ELF.stat().st_size
    assert all_about("app.elf", addresses) == known


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_a_damaged_compressed_section_is_named(method):
    reference("gcc", "-g")
    output_of("objcopy", f"--compress-debug-sections={method}", ELF, "app.elf")
    offset = re.search(r"\.debug_info +PROGBITS +\w+ (\w+)", output_of("readelf", "-SW", "app.elf"))
    with open("app.elf", "r+b") as elf:
        elf.seek(int(offset[1], 16) + 12)
        elf.write(bytes(8))
    assert f"compressed with {method}, and is damaged" in ask("app.elf", ["problem"])[0]


def separate(how):
    output_of(OBJCOPY, "--only-keep-debug", "--compress-debug-sections", ELF, "app.debug")
    output_of(OBJCOPY, how, "--add-gnu-debuglink=app.debug", ELF, "app.elf")


@pytest.mark.parametrize("how", ["--strip-debug", "--strip-all"])
def test_a_separate_file(how):
    addresses, known = reference("gcc", "-g")
    separate(how)
    assert all_about("app.elf", addresses) == known
    Path(".debug").mkdir()
    Path("app.debug").rename(".debug/app.debug")
    assert all_about("app.elf", addresses) == known
    assert profile("app.elf", addresses)["rows"] == profile(ELF, addresses)["rows"]


def test_a_separate_file_that_is_missing_or_from_another_build():
    build("gcc", "-g")
    separate("--strip-debug")
    Path("app.debug").write_bytes(ELF.read_bytes())
    assert "app.debug, which is from another build" in warning_of("app.elf", "no-debug-info")
    Path("app.debug").unlink()
    assert "app.debug, which is missing" in warning_of("app.elf", "no-debug-info")
    assert "-g" not in fwprof("annotate", "main").stderr.split()
    output_of(OBJCOPY, "--strip-all", "app.elf")
    assert "moved to app.debug" in fwprof("import", "app.elf", "pcs.txt", status=1).stderr


@pytest.mark.parametrize("options", [[], ["--dwarf-5"]], ids=["gnu", "standard"])
def test_a_file_that_programs_share(options):
    addresses, known = reference("gcc", "-g")
    for name in "app.elf", "twin.elf":
        shutil.copy(ELF, name)
    output_of("dwz", *options, "-m", "shared.debug", "app.elf", "twin.elf")
    assert all_about("app.elf", addresses) == known
    Path("shared.debug").unlink()
    assert "shared.debug is missing" in warning_of("app.elf", "partial-debug-info")


@pytest.mark.parametrize("section, code", [
    (".debug_rnglists", "partial-debug-info"), (".debug_line", "no-debug-info"),
    (".debug_abbrev", "no-debug-info"), (".debug_info", "no-debug-info")])
def test_damage_is_named(section, code):
    Path("junk").write_bytes(bytes(range(200, 240)))
    output_of(OBJCOPY, "--update-section", f"{section}=junk", build("gcc", "-g"), "app.elf")
    assert "is damaged" in warning_of("app.elf", code)
    assert resolve("app.elf", [functions(ELF)["main"].start])[0][-1][0] == "main"


def test_other_causes():
    output_of(OBJCOPY, "--remove-section=.debug_line", build("gcc", "-g"), "app.elf")
    assert "has no line table" in warning_of("app.elf", "no-debug-info")
    output_of(OBJCOPY, "--strip-debug", ELF, "app.elf")
    assert "strip or the linker removed it" in ask("app.elf", ["problem"])[0]
    output_of(OBJCOPY, "--add-section", f".stab={SOURCES / 'shared.h'}", "app.elf")
    assert "older than DWARF 2" in warning_of("app.elf", "no-debug-info")


def test_the_problem_of_an_extra_elf_is_told():
    shutil.copy(build("gcc", "-g"), "app.elf")
    build("gcc", "-g", "-gsplit-dwarf")
    shutil.rmtree("build/objects")
    Path("pcs.txt").write_text("0x10\n")
    message = fwprof("import", "app.elf", "pcs.txt", "--format", "addresses", "--extra-elf",
                     f"{ELF}@0x10000").stderr
    assert f"{ELF} lacks inlined functions" in message
