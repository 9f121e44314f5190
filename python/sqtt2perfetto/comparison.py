"""What an edit changed. docs/report.md says how kernels are paired, and docs/ci.md has the figures' keys."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Optional, Union

from . import _native
from ._flags import StrPath
from ._record import Record
from ._views import Views
from .capture import Capture, open
from .report import Report

Version = Union[Report, Capture, StrPath]


@dataclass(frozen=True)
class CountChange(Record):
    """How many instructions of a class or a mnemonic the code has, in loops or outside them."""

    name: str
    in_loops: bool
    before: int
    after: int


@dataclass(frozen=True)
class Edit(Record):
    """What became of the instructions that ran."""

    kept: int
    moved: int
    moved_in_loops: int
    removed: int
    added: int
    classes: list[CountChange]
    mnemonics: list[CountChange]


@dataclass(frozen=True)
class FindingOutline(Record):
    """A finding on one side."""

    id: str
    title: str
    ceiling: Optional[float]


@dataclass(frozen=True)
class FindingChange(Record):
    """A finding on both sides. It is None on a side that does not give it."""

    id: str
    before: Optional[FindingOutline]
    after: Optional[FindingOutline]


@dataclass(frozen=True)
class Change(Record):
    """One figure on both sides. It is `noise` if it changed by no more than the kernel's spread."""

    key: str
    section: str
    figure: str
    unit: str
    before: Optional[float]
    after: Optional[float]
    noise: bool


@dataclass(frozen=True)
class KernelDiff(Record):
    """One kernel before and after the edit."""

    before: str
    after: str
    full_name_before: Optional[str]
    full_name_after: Optional[str]
    capture_before: str
    capture_after: str
    warnings: list[str]
    spread: Optional[float]
    edit: Optional[Edit] = field(repr=False)
    findings: list[FindingChange] = field(repr=False)
    changes: list[Change] = field(repr=False)

    def change(self, key: str) -> Change:
        """The figure with this key, such as "dispatch_cycles". Raises KeyError if neither side has it."""
        return {change.key: change for change in self.changes}[key]


class Diff(Views):
    """What `sqtt2perfetto report --diff` says. `print` gives its text, and a notebook shows its page."""

    def __init__(self, texts: tuple[str, str, str, str], failed: list[str]) -> None:
        super().__init__(*texts)
        self.failed = failed
        """A sentence for each condition of `fail_if` that holds."""

    @cached_property
    def kernels(self) -> list[KernelDiff]:
        """The kernels that both sides have."""
        return [KernelDiff._from_dict(kernel) for kernel in self.to_dict()["diff"]["kernels"]]

    @property
    def only_before(self) -> list[str]:
        """The names of the kernels that are gone."""
        return list(self.to_dict()["diff"]["only_before"])

    @property
    def only_after(self) -> list[str]:
        """The names of the kernels that are new."""
        return list(self.to_dict()["diff"]["only_after"])

    def __repr__(self) -> str:
        return f"<Diff of {[kernel.after for kernel in self.kernels]}>"


def diff(before: Version, after: Version, *, fail_if: Union[str, Iterable[str]] = ()) -> Diff:
    """Compares two versions. Each is a report, a capture, or the path of a capture or of a report's saved JSON.

    `fail_if` takes the conditions of `--fail-if`, such as "dispatch_cycles>+3%". Those that hold are in `Diff.failed`,
    and one that cannot be judged raises an exception.
    """
    conditions = [fail_if] if isinstance(fail_if, str) else list(fail_if)
    return Diff(*_native.compare(_json_or_its_file(before), _json_or_its_file(after), conditions))


def _json_or_its_file(version: Version) -> Union[str, Path]:
    if isinstance(version, (str, os.PathLike)):
        path = Path(version).absolute()
        if _native.is_saved_report(path):
            return path
        version = open(path)
    if isinstance(version, Capture):
        version = version.report(pictures=False)
    if not isinstance(version, Report):
        raise TypeError(f"a version is a report, a capture or a path, not {type(version).__name__}")
    return version.to_json()
