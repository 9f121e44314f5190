"""The examples run, and the regression test can fail."""

import json
import os
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_plot_is_drawn(sample):
    subprocess.run([sys.executable, EXAMPLES / "plot_iterations.py", sample, "plot.png"], check=True)
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_slower_kernel_fails_the_regression_test(sample, command_json):
    faster = command_json("report", sample)
    faster["captures"][0]["kernels"][0]["dispatch_cycles"] //= 2
    Path("baseline.json").write_text(json.dumps(faster))
    ran = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", EXAMPLES / "test_regression.py"],
        env={**os.environ, "BASELINE": "baseline.json", "CAPTURE": str(sample)},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 1 and "1 failed" in ran.stdout and "dispatch_cycles" in ran.stdout
