"""Python's values as compact JSON, with every digit."""

from __future__ import annotations

import dataclasses
import datetime
import json
import os
import re
from collections import deque
from collections.abc import Mapping, MappingView, Set
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

# The json module cannot be handed a number as text, so a decimal crosses it as a marked string.
_MARK = os.urandom(12).hex()
_MARKED = re.compile(f'"{_MARK}([^"]*)"')


def _simpler(value: Any) -> Any:
    if isinstance(value, Decimal):
        return _MARK + str(value) if value.is_finite() else float(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (UUID, PurePath, datetime.timedelta)):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (MappingView, deque, range)):
        return list(value)  # type: ignore[arg-type]
    if isinstance(value, Set):  # whose order would differ from run to run
        return sorted(value, key=lambda item: (0, item) if isinstance(item, (int, float)) else (1, dumps(item)))
    if not isinstance(value, type):
        if hasattr(value, "model_dump"):  # Pydantic, under the model's own rules
            return value.model_dump(mode="json", by_alias=True)
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "tolist"):  # NumPy's arrays and scalars
            return value.tolist()
    raise TypeError(f"JSON cannot hold a value of type {type(value).__name__}")


_SCALARS = (str, int, float, type(None))


def _is_unprintable(value: Any) -> bool:
    """Python may refuse to print an integer of over 640 digits, though not as a decimal."""
    return isinstance(value, int) and value.bit_length() > 2000


def _with_plain_keys(value: Any) -> Any:
    if _is_unprintable(value):
        return _simpler(Decimal(value))
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, (list, tuple)):
        return [_with_plain_keys(item) for item in value]
    if isinstance(value, dict):
        return {_plain_key(key): _with_plain_keys(item) for key, item in value.items()}
    return _with_plain_keys(_simpler(value))


def _plain_key(key: Any) -> Any:
    if _is_unprintable(key):
        key = Decimal(key)
    key = str(key) if isinstance(key, Decimal) else _with_plain_keys(key)
    return key if isinstance(key, _SCALARS) else dumps(key).decode()


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_simpler)


def dumps(value: Any) -> bytes:
    try:
        text = _ENCODER.encode(value)
    except TypeError:  # perhaps for a key such as a date, which is rare enough not to be looked for first
        text = _ENCODER.encode(_with_plain_keys(value))
    except ValueError as error:
        if "int_max_str_digits" not in str(error):
            raise
        text = _ENCODER.encode(_with_plain_keys(value))
    if _MARK in text:
        text = _MARKED.sub(r"\1", text)
    return text.encode(errors="backslashreplace")  # which is JSON's escape for half of a surrogate pair


def exact_float(text: str) -> float | Decimal:
    """Read back what `dumps` wrote: a number that is not spelled as a float would be was a decimal."""
    return number if repr(number := float(text)) == text else Decimal(text)


def dump_arguments(arguments: Mapping[str, Any] | str | None) -> bytes:
    """Leave out what JSON cannot hold, which the model cannot have written."""
    if isinstance(arguments, str):
        return arguments.encode(errors="backslashreplace")
    members = []
    for name, value in (arguments or {}).items():
        try:
            members.append(dumps({name: value})[1:-1])
        except (TypeError, ValueError, RecursionError):
            continue
    return b"{" + b",".join(members) + b"}"
