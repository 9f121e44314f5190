"""Tables, for any library that takes Arrow's C stream."""

from typing import Optional

from . import _native
from ._source import Source
from .errors import UsageError

TABLES = tuple(_native.table_names())
"""The names of all tables. docs/tables.md has their columns."""


class Table:
    """A table that is decoded while it is read, and anew each time. `Capture.table` makes one.

    pandas.DataFrame.from_arrow(table)
    polars.DataFrame(table)
    duckdb.sql("select count(*) from table_in_a_variable")
    pyarrow.RecordBatchReader.from_stream(table)     # batch by batch, in flat memory
    """

    def __init__(self, source: Source, name: str) -> None:
        if name not in TABLES:
            raise UsageError(f"there is no table {name!r}; the tables are {', '.join(TABLES)}")
        self._source = source
        self.name = name

    def __arrow_c_schema__(self) -> object:
        """The columns, in a capsule. This decodes nothing."""
        return _native.Opened.schema(self.name)

    def __arrow_c_stream__(self, requested_schema: Optional[object] = None) -> object:
        """The rows, in a capsule. As Arrow's protocol allows, a wish for other types is left to the reader."""
        return self._source.opened().stream(self.name)

    def __repr__(self) -> str:
        return f"<Table {self.name}>"
