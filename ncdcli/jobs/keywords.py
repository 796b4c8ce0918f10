"""Checks the keywords of a job against its annotations, since most callers never run mypy."""

import functools
import inspect
import operator
import os
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar

from ncdcli.core.errors import UsageError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_WORDS: dict[Any, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    os.PathLike: "a path",
    Iterable: "a list",
    Sequence: "a list",
}


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return typing.get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)


def _bare(annotation: Any) -> Any:
    return typing.get_origin(annotation) or annotation


def _is_simple(annotation: Any) -> bool:
    """Whether `job` checks values of this type. Inputs are excluded: they have their own checks."""
    return all(
        option is NoneType
        or (_bare(option) in _WORDS and all(map(_is_simple, typing.get_args(option))))
        for option in _alternatives(annotation)
    )


def _converted(value: Any, annotation: Any) -> Any:
    """Convert a value to the annotated plain type, as numpy's int to `int`, or raise TypeError."""
    is_flag = type(value).__name__ == "bool"  # Python's or numpy's
    is_number = isinstance(value, Real) and not is_flag
    for option in _alternatives(annotation):
        kind = _bare(option)
        if kind is bool and (is_flag or (is_number and value in (0, 1))):
            return bool(value)
        if kind is int and is_number and hasattr(value, "__index__"):
            return operator.index(value)
        if kind is float and is_number:
            return float(value)
        if kind in (str, os.PathLike) and isinstance(value, kind):
            return os.fspath(value)
        is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes)
        if kind in (Iterable, Sequence) and is_list:
            return tuple(_converted(part, *typing.get_args(option)) for part in value)
    raise TypeError


def _described(annotation: Any) -> str:
    words = []
    for option in _alternatives(annotation):
        if _bare(option) in (Iterable, Sequence):
            words.append(f"a list (each {_described(*typing.get_args(option))})")
        elif option is not NoneType:
            words.append(_WORDS[_bare(option)])
    return " or ".join(words)


def _checked_value(name: str, value: Any, annotation: Any) -> Any:
    try:
        return _converted(value, annotation)
    except TypeError:
        raise UsageError(f"{name} must be {_described(annotation)}, not {value!r:.40}") from None


def _expanded(signature: inspect.Signature) -> inspect.Signature:
    """Expand `**options: Unpack[...]` into one parameter per key, for `help` and notebooks."""
    parameters = []
    for parameter in signature.parameters.values():
        if parameter.kind is not parameter.VAR_KEYWORD:
            parameters.append(parameter)
            continue
        [options] = typing.get_args(parameter.annotation)
        for name, annotation in options.__annotations__.items():
            parameters.append(
                inspect.Parameter(name, _KEYWORD, default=None, annotation=annotation)
            )
    return signature.replace(parameters=parameters)


def _refuse_unknown(job: str, given: Iterable[str], known: Mapping[str, object]) -> None:
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(name, known, n=1)
            advice = f"did you mean {close[0]!r}?" if close else f"it has {', '.join(known)}"
            raise UsageError(f"{job}() has no option {name!r}; {advice}")


def job(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Raise `UsageError` for an unknown keyword or a wrong type. `None` selects the default."""
    signature = _expanded(inspect.signature(function))
    parameters = signature.parameters
    simple = {name for name, parameter in parameters.items() if _is_simple(parameter.annotation)}
    positional = [name for name, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    takes_any_number = any(p.kind is p.VAR_POSITIONAL for p in parameters.values())
    title = function.__qualname__.removesuffix(".__init__")

    def checked(name: str, value: Any) -> Any:
        if name not in simple or (value is None and parameters[name].default is None):
            return value
        return _checked_value(name, value, parameters[name].annotation)

    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        _refuse_unknown(title, keywords, parameters)
        if len(args) > len(positional) and not takes_any_number:
            raise UsageError(f"{title}() takes its options by keyword, as in name=value")
        given = {
            name: checked(name, value)
            for name, value in keywords.items()
            if value is not None or name in positional
        }
        return function(*map(checked, positional, args), *args[len(positional) :], **given)

    call.__signature__ = signature  # type: ignore[attr-defined]
    return call
