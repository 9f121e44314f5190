"""Opens captures, and starts the work on them."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal, Optional, Union

from . import _flags
from ._flags import Numbers, StrPath, Window
from ._source import Source
from .errors import UsageError
from .report import Report
from .table import Table
from .totals import Totals

Limit = Union[int, Literal["all"]]


class Capture:
    """All captures that `open` found, with its filters. A pickle holds what `open` was given: paths or bytes."""

    def __init__(self, source: Source) -> None:
        self._source = source

    @property
    def names(self) -> list[str]:
        """The captures' names, as in a table's `capture` column and in the exported files' names."""
        return self._source.names()

    def report(self, *, pictures: bool = True) -> Report:
        """Says what to change in each kernel, and where its cycles go.

        The pictures of the HTML page take a second pass over the capture, which `pictures=False` saves.
        """
        return Report(*self._source.opened().report(pictures))

    def table(self, name: str) -> Table:
        """One of `TABLES`, such as "instructions", for pandas, Polars, DuckDB or pyarrow."""
        return Table(self._source, name)

    def check(self) -> Totals:
        """Decodes everything, writes nothing, and says whether the capture is sound."""
        return Totals.from_json(self._source.opened().check())

    def convert(
        self,
        path: StrPath,
        *,
        format: Optional[Literal["perfetto", "otlp", "otlp-json"]] = None,
        merge: Optional[StrPath] = None,
        clock: Optional[Literal["cycles", "real"]] = None,
        max_events: Optional[Limit] = None,
        max_instructions: Optional[Limit] = None,
        max_spans: Optional[Limit] = None,
        states: bool = False,
        compression: Optional[int] = None,
        shader_clock: Optional[float] = None,
        start_time: Union[datetime, str, None] = None,
    ) -> Totals:
        """Writes one trace, whole or not at all, as `sqtt2perfetto INPUT -o PATH` does. Keywords are its flags."""
        flags = _flags.of(
            format=format,
            merge=None if merge is None else Path(merge),
            clock=clock,
            max_events=max_events,
            max_instructions=max_instructions,
            max_spans=max_spans,
            states=states,
            compression=compression,
            shader_clock=shader_clock,
            start_time=start_time.astimezone().isoformat() if isinstance(start_time, datetime) else start_time,
        )
        return Totals.from_json(self._source.opened().convert(Path(path).absolute(), flags))

    def export(
        self,
        folder: StrPath,
        *,
        format: Literal["parquet", "csv"] = "parquet",
        tables: Union[str, Iterable[str], None] = None,
        skip_existing: bool = False,
    ) -> Totals:
        """Writes FOLDER/TABLE/CAPTURE.parquet for each capture, and for all tables or the named ones.

        It takes one capture after another, and stops at one that fails. `skip_existing` resumes from there.
        """
        flags = _flags.of(format=format, tables=tables)
        return Totals.from_json(self._source.opened().export(Path(folder).absolute(), flags, skip_existing))

    def split(self, parts: Optional[int] = None) -> list["Capture"]:
        """Deals the captures out to at most this many parts, or else gives each its own.

        The parts keep the filters and the names, so together they export the same files as the whole.
        Each searches the paths again when it is first used; with thousands of captures, ask for fewer parts.
        """
        names = self.names
        if parts is not None and parts < 1:
            raise UsageError(f"cannot split into {parts} parts")
        count = min(parts or len(names), len(names))
        if count == 1:
            return [self]
        return [Capture(self._source.narrowed_to(names[first::count])) for first in range(count)]

    def __repr__(self) -> str:
        first, *others = self.names
        return f"<Capture {first!r} and {len(others)} more>" if others else f"<Capture {first!r}>"


def open(
    source: Union[StrPath, Iterable[StrPath], bytes, bytearray, memoryview],
    *,
    se: Optional[Numbers] = None,
    cu: Optional[Numbers] = None,
    simd: Optional[Numbers] = None,
    slot: Optional[Numbers] = None,
    kernel: Optional[str] = None,
    dispatch: Optional[Numbers] = None,
    cycles: Optional[Window] = None,
    no_trim: bool = False,
    code_object: Union[StrPath, Iterable[StrPath], None] = None,
    no_code: bool = False,
    chip: Optional[str] = None,
    source_map: Optional[Mapping[str, StrPath]] = None,
    no_source: bool = False,
    counters: Union[str, Iterable[str], None] = None,
    jobs: Optional[int] = None,
    flags: Union[str, Iterable[str]] = (),
) -> Capture:
    """Finds the captures at one or several paths, or one in the bytes of a stream, an RGP file or an archive.

    The keywords are the command's flags, and hold for all that is done with the result. A list of numbers can be
    `3`, `[0, 2]`, `range(4)` or `"0,2-3"`. `cycles` is `(start, end)`, where either may be None. `kernel` is a regular
    expression. `flags` takes the options for raw buffers, as in `["--raw=mesa", "--se-count=4"]`.
    """
    all_flags = _flags.of(
        se=se,
        cu=cu,
        simd=simd,
        slot=slot,
        kernel=kernel,
        dispatch=dispatch,
        cycles=_flags.window(cycles),
        no_trim=no_trim,
        no_code=no_code,
        chip=chip,
        no_source=no_source,
        counters=counters,
        jobs=jobs,
    )
    all_flags += [*_flags.code_objects(code_object), *_flags.source_maps(source_map or {})]
    all_flags += flags.split() if isinstance(flags, str) else flags
    inputs = bytes(source) if isinstance(source, (bytes, bytearray, memoryview)) else _flags.absolute_paths(source)
    if inputs == []:
        raise UsageError("the list of paths is empty")
    found = Source(inputs, all_flags)
    found.opened().warn_of_passed_over()
    return Capture(found)
