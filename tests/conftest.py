import signal

import pytest

pytest.register_assert_rewrite("support")

# Under nohup, fwprof would inherit the ignoring of a signal that tests send it.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Every test runs in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)
