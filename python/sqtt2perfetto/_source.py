"""What was opened, in a form that can travel to another process."""

from pathlib import Path
from typing import Optional, Union

from . import _native


class Source:
    """Inputs and their flags. They are opened on first use, and a pickle holds only how to open them."""

    def __init__(self, inputs: Union[bytes, list[Path]], flags: list[str], only: Optional[list[str]] = None) -> None:
        self._inputs = inputs
        self._flags = flags
        self._only = only
        self._opened: Optional[_native.Opened] = None

    def opened(self) -> _native.Opened:
        if self._opened is None:
            if isinstance(self._inputs, bytes):
                self._opened = _native.Opened.of_bytes(self._inputs, self._flags)
            else:
                self._opened = _native.Opened.of_paths(self._inputs, self._only, self._flags)
        return self._opened

    def names(self) -> list[str]:
        return self.opened().names() if self._only is None else list(self._only)

    def narrowed_to(self, names: list[str]) -> "Source":
        return Source(self._inputs, self._flags, names)

    def __reduce__(self) -> tuple[object, ...]:
        return Source, (self._inputs, self._flags, self._only)
