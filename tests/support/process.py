"""Runs other programs: to their end, or beside the test."""

import subprocess
import tempfile
from pathlib import Path


def output_of(*command, quiet=False, **options):
    """What a program prints. It must succeed, and if `quiet`, print no complaint either."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    assert not (quiet and result.stderr), result.stderr
    return result.stdout


class Process(subprocess.Popen):
    """A program that is killed if it outlasts its `with` block.

    Its output goes to pipes; or if `logged`, to a file that `log` reads, so that it never blocks.
    """

    def __init__(self, *command, logged=False, **options):
        self._log = tempfile.NamedTemporaryFile() if logged else None
        output = self._log or subprocess.PIPE
        options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, **options}
        super().__init__(list(map(str, command)), text=True, errors="replace", **options)

    def log(self):
        return Path(self._log.name).read_text(errors="replace")

    def close(self):
        self.kill()
        super().__exit__(None, None, None)
        if self._log:
            self._log.close()

    def __exit__(self, *_):
        self.close()
