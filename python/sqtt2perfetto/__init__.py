"""Reads AMD GPU thread traces (SQTT, also called ATT), and says what to change in a kernel.

    import sqtt2perfetto as sqtt

    capture = sqtt.open("capture/")
    print(capture.report())              # what to change
    capture.table("instructions")        # for pandas, Polars, DuckDB or pyarrow
    capture.convert("out.pftrace")       # for ui.perfetto.dev

Long work releases the GIL and stops on Ctrl-C. All objects can be pickled.
"""

from . import _native
from .capture import Capture, open
from .comparison import Diff, diff
from .errors import CaptureWarning, DamageWarning, Error, InputError, NothingSelected, OutputError, UsageError
from .figures import Finding, Kernel
from .report import Report
from .table import TABLES, Table
from .totals import Totals

__version__ = _native.VERSION

__all__ = [
    "TABLES",
    "Capture",
    "CaptureWarning",
    "DamageWarning",
    "Diff",
    "Error",
    "Finding",
    "InputError",
    "Kernel",
    "NothingSelected",
    "OutputError",
    "Report",
    "Table",
    "Totals",
    "UsageError",
    "diff",
    "open",
]
