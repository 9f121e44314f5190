"""What needs a terminal. Python's standard library has one, and Rust's has not."""

import os
import pty
import time
from pathlib import Path

STAND_IN = """#!/bin/sh
trap 'echo >>interrupts' INT
touch started
until [ -e interrupts ]; do sleep 0.05; done
sleep 0.5
cp -r "{sample}" "$7/host"
"""


def test_ctrl_c_in_record_reaches_the_profiler_once_and_its_capture_is_converted(program, sample):
    profiler = Path("rocprofv3")
    profiler.write_text(STAND_IN.format(sample=sample))
    profiler.chmod(0o755)
    child, terminal = pty.fork()
    if child == 0:
        os.execv(program, [program, "record", "--rocprofv3", "./rocprofv3", "-d", "raw", "--", "true"])
    deadline = time.monotonic() + 60
    while not Path("started").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    os.write(terminal, b"\x03")
    os.waitpid(child, 0)
    assert b"waiting for rocprofv3" in os.read(terminal, 4096)
    assert Path("interrupts").read_text() == "\n" and Path("raw.pftrace").is_file()
