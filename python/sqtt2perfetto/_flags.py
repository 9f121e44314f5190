"""Turns keywords into the command's flags, whose parser then judges them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Optional, Union

StrPath = Union[str, "os.PathLike[str]"]
Numbers = Union[int, str, Iterable[int]]
Window = Union[str, tuple[Optional[int], Optional[int]]]


def of(**keywords: object) -> list[str]:
    """A keyword that is None or False gives no flag, and the items of a collection are joined with commas."""
    flags = []
    for keyword, value in keywords.items():
        flag = "--" + keyword.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            flags.append(flag)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            flags.append(f"{flag}={','.join(map(str, value))}")
        else:
            flags.append(f"{flag}={value}")
    return flags


def window(cycles: Optional[Window]) -> Optional[str]:
    if cycles is None or isinstance(cycles, str):
        return cycles
    return ":".join("" if end is None else str(end) for end in cycles)


def absolute_paths(paths: Union[StrPath, Iterable[StrPath]]) -> list[Path]:
    """They are absolute so that they mean the same after a change of folder, and in another process."""
    if isinstance(paths, (str, os.PathLike)):
        paths = [paths]
    return [Path(path).absolute() for path in paths]


def code_objects(paths: Union[StrPath, Iterable[StrPath], None]) -> list[str]:
    return [f"--code-object={path}" for path in absolute_paths(paths or [])]


def source_maps(folders: Mapping[str, StrPath]) -> list[str]:
    return [f"--source-map={old}={Path(new).absolute()}" for old, new in folders.items()]
