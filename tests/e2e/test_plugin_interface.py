"""A QEMU whose plugin interface is version 7, which refuses all earlier ones."""

import shutil
from pathlib import Path

from support.fwprof import BUILD, build_firmware, by_address, fwprof

QEMU = """#!/bin/bash
case "$*" in *fwprof-qemu.so*)
    echo "qemu: Could not load plugin x: plugin requires API version 2, but this QEMU supports" \\
         "only a minimum version of 7" >&2
    exit 1;;
esac
PLUGIN=./guest.so LD_PRELOAD=./host.so exec qemu-system-arm "${@/#file=*-7.so/file=./host.so}"
"""


def test_the_second_build_of_the_plugin_counts_the_same():
    shutil.copy(BUILD / "libplugin-interface-7.so", "host.so")
    plugin = (BUILD / "fwprof-qemu-7.so").read_bytes()
    for name in b"qemu_plugin_register_vcpu_tb_trans_cb", b"qemu_plugin_register_atexit_cb":
        plugin = plugin.replace(name, name.upper())
    Path("guest.so").write_bytes(plugin)
    Path("qemu").write_text(QEMU)
    Path("qemu").chmod(0o755)
    words = ("run", build_firmware("gate.c", flags=["-DEXTRA_PERCENT=-99"]), "--machine",
             "mps2-an385", "--exact")
    assert "plugin" not in fwprof(*words, "--qemu", "./qemu", "-o", "new.fwprof").stderr
    fwprof(*words)
    assert by_address("new.fwprof") == by_address() != {}
