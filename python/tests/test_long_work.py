"""Other threads run during long work, and Ctrl-C stops it."""

import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pyarrow
import pytest

import sqtt2perfetto as sqtt


def interrupt(work, when):
    """The watcher can only run, and send its signal, while the work has released the GIL."""
    ended = threading.Event()

    def watch():
        while not ended.wait(0.01):
            if when():
                return signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=watch).start()
        try:
            work()
        finally:
            ended.set()


def test_ctrl_c_stops_a_conversion_and_leaves_no_file(endless):
    capture = sqtt.open(endless)
    out = Path("out").absolute()
    out.mkdir()
    interrupt(lambda: capture.convert(out / "trace.pftrace", max_events="all"), when=lambda: any(out.iterdir()))
    assert list(out.iterdir()) == []


def test_ctrl_c_stops_an_export_between_whole_files(endless):
    capture = sqtt.open(endless)
    interrupt(lambda: capture.export("out"), when=lambda: any(Path().glob("out/findings/s*.parquet")))
    names = {path.name for path in Path("out/instructions").iterdir()}
    assert set() < names < {f"{name}.parquet" for name in capture.names}


def test_ctrl_c_reaches_through_the_library_that_reads_a_table(endless):
    batches = pyarrow.RecordBatchReader.from_stream(sqtt.open(endless).table("instructions"))
    whole = []
    start = time.monotonic()
    # The list grows within native code, before Python could raise an interrupt that had only been pending.
    reading = map(pyarrow.RecordBatchReader.read_all, [batches])
    interrupt(lambda: whole.extend(reading), when=lambda: time.monotonic() > start + 0.05)
    assert whole == []


def test_ctrl_c_stops_the_command(program, endless):
    out = Path("out")
    out.mkdir()
    running = subprocess.Popen([program, endless, "-o", out / "trace.pftrace", "--max-events=all"])
    while running.poll() is None and not any(out.iterdir()):
        time.sleep(0.001)
    running.send_signal(signal.SIGINT)
    assert running.wait() in [130, -signal.SIGINT]
    assert list(out.iterdir()) == []


def test_python_exits_with_a_table_half_read(endless):
    script = """import sys, pyarrow, sqtt2perfetto as sqtt
batches = pyarrow.RecordBatchReader.from_stream(sqtt.open(sys.argv[1]).table("instructions"))
print(batches.read_next_batch().num_rows > 0)"""
    ran = subprocess.run([sys.executable, "-c", script, endless], capture_output=True, text=True, timeout=300)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "True\n", "")


def test_a_forked_child_works_after_its_parent_has(sample):
    capture = sqtt.open(sample)
    totals = capture.check()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(capture.check).get(timeout=300) == totals
