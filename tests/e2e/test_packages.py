"""The self-contained tarball of `make package`, and the workflow that builds for every system."""

import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from support.fwprof import FIXTURES, ROOT, fwprof
from support.packages import assert_package_is_whole
from support.process import output_of
from support.sim import Chip, workload
from support.terminal import Tmux

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    output_of("make", "-C", ROOT, "package")
    [archive] = ROOT.glob("build/linux/fwprof-*.tar.gz")
    folder = tmp_path_factory.mktemp("a folder")
    with tarfile.open(archive) as content:
        content.extractall(folder)
    return folder / archive.name.removesuffix(".tar.gz")


def test_the_tarball_is_whole_and_profiles_where_it_is_unpacked(unpacked):
    assert_package_is_whole(unpacked)
    assert "CMSIS-DAP" in (unpacked / "lib/udev/rules.d/60-fwprof.rules").read_text()
    assert (unpacked / "share/man/man1/fwprof-record.1").stat().st_size
    assert "passed" in output_of(ROOT / "tools" / "smoke-test", unpacked / "bin" / "fwprof")


def test_the_program_needs_nothing_of_the_distribution(unpacked):
    shutil.copy(unpacked / "bin" / "fwprof", ".")
    elf, stream = (shutil.copy(FIXTURES / f"stream-v2-stacks.{end}", ".") for end in ("elf", "bin"))
    alone = ["unshare", "--map-root-user", "--root", ".", "/fwprof"]
    output_of(*alone, "import", elf, stream)
    assert output_of(*alone, "report", "--json") == fwprof("report", "--json").stdout
    with Chip(workload()) as chip:
        output_of(*alone, "record", shutil.copy(chip.elf, "."), "--samples", 100, "--dap",
                  chip.dap_address)


def test_the_plugin_needs_no_newer_glibc_than_the_distributions_that_have_qemu_7(unpacked):
    listing = output_of("objdump", "-p", unpacked / "lib" / "fwprof" / "fwprof-qemu.so")
    assert re.findall(r"NEEDED +(\S+)", listing) == ["libc.so.6"]
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", listing))) <= 34


def test_top_finds_the_terminals_description(unpacked):
    with Chip(workload()) as chip, Tmux() as tmux:
        tmux.enter(f"'{unpacked}/bin/fwprof' top {chip.elf} --dap {chip.dap_address}")
        tmux.wait_for(lambda screen: re.search("█ +sixty", screen))


def test_actionlint_accepts_the_workflow():
    prefix = ROOT / "build" / "actionlint"
    path = f"{os.environ['PATH']}:{prefix}/bin"
    if not shutil.which("actionlint", path=path):
        assert shutil.which("micromamba"), "install actionlint, or micromamba"
        output_of("micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                  "--channel", "conda-forge", "actionlint")
    workflow = ROOT / ".github" / "workflows" / "build.yml"
    assert output_of("actionlint", workflow, env={**os.environ, "PATH": path}) == ""
    for target in re.findall(r"run: make (.*)", Path(workflow).read_text()):
        output_of("make", "-C", ROOT, "--dry-run", *target.split())
