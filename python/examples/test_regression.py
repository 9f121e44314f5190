"""A test that fails when a kernel gets slower.

Save a good build's report once, with `sqtt2perfetto report --json capture/ > baseline.json`. Then capture each later
build on the same GPU, and run `BASELINE=baseline.json CAPTURE=capture/ pytest test_regression.py`.
Without those variables it compares this repository's synthetic sample with its saved report.
"""

import os
from pathlib import Path

import pytest

import sqtt2perfetto as sqtt

GOLDEN = Path(__file__).parent / "../../golden"
BASELINE = os.environ.get("BASELINE", GOLDEN / "saved/fbdc9ad.json")
CAPTURE = os.environ.get("CAPTURE", GOLDEN / "sample")


# A damaged capture has lost work, and so could look faster.
@pytest.mark.filterwarnings("error::sqtt2perfetto.DamageWarning")
def test_no_kernel_is_slower_than_its_baseline() -> None:
    change = sqtt.diff(BASELINE, CAPTURE, fail_if="dispatch_cycles>+3%")
    assert not change.only_before, "a kernel is no longer traced"
    assert not change.failed, f"\n{change}"
