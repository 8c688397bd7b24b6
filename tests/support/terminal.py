"""Runs programs on a terminal: a pseudo-terminal for their bytes, or tmux for their screen."""

import fcntl
import os
import pty
import shlex
import struct
import subprocess
import termios
from pathlib import Path

from support.fwprof import FWPROF, wait_until


def on_terminal(*arguments, columns=80, **environment):
    """Everything that fwprof writes to a terminal of that width."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    base = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    with subprocess.Popen([FWPROF, *map(str, arguments)], stdin=theirs, stdout=theirs,
                          stderr=theirs,
                          env={**base, "TERM": "xterm", "LC_ALL": "C.UTF-8", **environment}):
        os.close(theirs)
        output = b""
        try:
            while chunk := os.read(ours, 65536):
                output += chunk
        except OSError:
            pass  # Linux's way of saying that the other side has closed.
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


class Tmux:
    """A shell in a tmux server of its own, in the current folder."""

    def __init__(self, shell=("bash", "--norc"), columns=80, lines=24):
        self.command = ["tmux", "-u", "-f", "/dev/null", "-S", Path("tmux.socket").resolve()]
        self.run("new-session", "-d", "-x", columns, "-y", lines,
                 shlex.join(["env", "LC_ALL=C.UTF-8", "PS1=$ ", *map(str, shell)]))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run("kill-server")

    def run(self, *words):
        return subprocess.run([*self.command, *map(str, words)], check=True, capture_output=True,
                              text=True).stdout

    def keys(self, *keys):
        self.run("send-keys", *keys)

    def enter(self, line):
        self.keys("-l", line)
        self.keys("Enter")

    def screen(self):
        return self.run("capture-pane", "-p")

    def wait_for(self, text):
        """The screen, once it holds the text, or satisfies it if that is a function."""
        def seen():
            screen = self.screen()
            return screen if (text(screen) if callable(text) else text in screen) else None
        try:
            return wait_until(seen, repr(text), timeout=60)
        except AssertionError as failure:
            raise AssertionError(f"{failure}; the screen holds:\n{self.screen()}") from None
