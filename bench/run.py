"""Runs every benchmark, or the named ones, one after another. Each prints Markdown."""

import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def main() -> int:
    scripts = [FOLDER / f"bench_{name}.py" for name in sys.argv[1:]]
    environment = {**os.environ, "PYTHONPATH": str(FOLDER.parent / "tests")}
    failed = []
    for script in scripts or sorted(FOLDER.glob("bench_*.py")):
        if subprocess.run([sys.executable, script], env=environment).returncode:
            failed.append(script.name)
        print(flush=True)
    if failed:
        print("bench: these failed:", *failed, file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
