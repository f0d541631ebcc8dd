from __future__ import annotations

import functools
import inspect
import time
from collections.abc import Callable
from enum import Enum
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from ._jobs import Call

if TYPE_CHECKING:
    from ._shaper import Shaper

# Any other argument is likely to be self or a framework's context, which must stay out of the record.
_FROM_A_MODEL = (str, int, float, list, tuple, dict, PurePath, Enum)


def decorate(shaper: Shaper, function: Callable[..., Any]) -> Callable[..., Any]:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{function.__name__} is a generator, and only a whole result can be shaped")
    name, description, signature = function.__name__, inspect.getdoc(function), inspect.signature(function)

    def arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        defaults = {key: parameter.default for key, parameter in signature.parameters.items()}
        given = {**defaults, **dict(zip(signature.parameters, args, strict=False)), **kwargs}
        return {key: value for key, value in given.items() if isinstance(value, _FROM_A_MODEL)}

    def since(start: float) -> Call:
        return {"description": description, "seconds": time.monotonic() - start}

    def shaped(*args: Any, **kwargs: Any) -> str:
        start = time.monotonic()
        return shaper.text(name, function(*args, **kwargs), arguments(args, kwargs), **since(start))

    async def ashaped(*args: Any, **kwargs: Any) -> str:
        start = time.monotonic()
        return await shaper.atext(name, await function(*args, **kwargs), arguments(args, kwargs), **since(start))

    wrapper: Any = functools.wraps(function)(ashaped if inspect.iscoroutinefunction(function) else shaped)
    # Frameworks read these, and would hold the text to the function's own return type.
    wrapper.__signature__ = signature.replace(return_annotation=str)
    wrapper.__annotations__ = {**inspect.get_annotations(function), "return": str}
    return wrapper  # type: ignore[no-any-return]
