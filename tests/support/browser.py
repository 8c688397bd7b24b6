"""Runs the browser tests of tests/browser, on files in the working folder."""

import subprocess

from support.fwprof import ROOT, cached, digest


def install_packages(_):
    subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=ROOT, check=True)


def need_package(name):
    if not (ROOT / "node_modules" / name).exists():
        cached("node_modules", digest(ROOT / "package-lock.json"), install_packages)


def run_in_browser(script, *arguments):
    """Gives what the script prints."""
    need_package(".package-lock.json")
    result = subprocess.run(["node", ROOT / "tests" / "browser" / script, *arguments],
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
