"""Makes typed objects from the command's JSON, and the same JSON from them."""

import dataclasses
import functools
import json
import typing
from typing import Any, Callable, TypeVar, Union

R = TypeVar("R", bound="Record")


@dataclasses.dataclass(frozen=True)
class Record:
    """An object of the JSON. Its attributes are the keys; one that is a word of Python ends in `_`."""

    @classmethod
    def from_json(cls: type[R], text: str) -> R:
        """Reads what this very release of the command printed."""
        return cls._from_dict(json.loads(text))

    @classmethod
    def _from_dict(cls: type[R], value: dict[str, Any]) -> R:
        return cls(**{name: read(value[key]) for name, key, read in cls._attributes()})

    def to_dict(self) -> dict[str, Any]:
        """The object as it is in the JSON."""
        return {key: _plain(getattr(self, name)) for name, key, _ in self._attributes()}

    @classmethod
    @functools.cache
    def _attributes(cls) -> list[tuple[str, str, Callable[[Any], Any]]]:
        """Each attribute's name, its key, and the function that makes its value."""
        return [(name, name.rstrip("_"), _reader(hint)) for name, hint in typing.get_type_hints(cls).items()]


def _reader(hint: object) -> Callable[[Any], Any]:
    origin = typing.get_origin(hint)
    if origin is list:
        read_item = _reader(typing.get_args(hint)[0])
        return lambda items: [read_item(item) for item in items]
    if origin is Union:
        read_known = _reader(typing.get_args(hint)[0])
        return lambda value: None if value is None else read_known(value)
    if origin is None and isinstance(hint, type) and issubclass(hint, Record):
        return hint._from_dict
    return lambda value: value


def _plain(value: object) -> object:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return dict(value)
    return value
