"""What a run found, as in `check --json`. docs/command-line.md has the kinds of damage."""

from dataclasses import dataclass, field
from typing import Optional

from ._record import Record


@dataclass(frozen=True)
class Damage(Record):
    """A place where a capture is damaged, and what to do about it."""

    file: str
    se: Optional[int]
    offset: int
    cycle: int
    kind: str
    message: str
    cure: str


@dataclass(frozen=True)
class Counts(Record):
    """How much the filters kept, and whether all was read without damage."""

    sound: bool
    streams: int
    waves: int
    waves_with_instructions: int
    instructions: int
    instructions_with_address: int
    shader_data_words: int


@dataclass(frozen=True)
class CaptureTotals(Counts):
    """The counts of one capture."""

    name: str


@dataclass(frozen=True)
class Totals(Counts):
    """The counts of all captures, with their damage and warnings."""

    captures: int
    damage: list[Damage]
    warnings: list[str]
    by_capture: list[CaptureTotals] = field(repr=False)
