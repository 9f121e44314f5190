"""The report of one or several captures."""

from dataclasses import dataclass
from functools import cached_property

from ._record import Record
from ._views import Views
from .figures import Kernel
from .totals import Damage


@dataclass(frozen=True)
class CaptureReport(Record):
    """The part of a report that is about one capture."""

    name: str
    target: str
    filters: list[str]
    streams: int
    sound: bool
    damage: list[Damage]
    warnings: list[str]
    kernels: list[Kernel]


class Report(Views):
    """What `sqtt2perfetto report` says. `print` gives its text, and a notebook shows its page."""

    @cached_property
    def captures(self) -> list[CaptureReport]:
        """The captures, each with its kernels."""
        return [CaptureReport._from_dict(capture) for capture in self.to_dict()["captures"]]

    @property
    def kernels(self) -> list[Kernel]:
        """The kernels of all captures. One that ran in two captures is there twice."""
        return [kernel for capture in self.captures for kernel in capture.kernels]

    def __repr__(self) -> str:
        return f"<Report of {[kernel.name for kernel in self.kernels]}>"
