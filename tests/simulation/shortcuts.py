"""Quicker forms of a few calls, which would otherwise take much of a run's time."""

from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime
from enum import Enum
from functools import cache, partial
from types import MethodType, UnionType
from typing import Literal, NamedTuple, Union, get_args, get_origin
from unittest.mock import patch

import jwt
from pydantic import BaseModel

from shared import logs, threads
from shared.records.record import Record
from tests.memory import signing

_assign = object.__setattr__
_claims_by_token = {}
_header_of = cache(jwt.get_unverified_header)


@contextmanager
def installed():
    with (
        patch.multiple(jwt, decode=_decoded_once, get_unverified_header=_header_of),
        patch.object(BaseModel, "__deepcopy__", _copy_of_model),
        patch.object(Record, "from_row", classmethod(partial(_parsed_once, {}))),
        _with_code_of(_one_by_one, threads.in_parallel),
    ):
        yield


@contextmanager
def installed_for_a_run():
    """Leave out what other tests on the in-memory app look at, and a run does not: logs and headers."""
    with patch.object(logs, "_write", lambda *_: None), patch.object(signing, "Response", _Download):
        yield


def hook_reads(table, *, is_on):
    """Most calls are reads of the table, and only a fault needs them to pass through the hook."""
    for name in ("get", "between"):
        method = getattr(type(table), name)
        setattr(table, name, MethodType(method if is_on else method.__wrapped__, table))


class _Download(NamedTuple):
    status_code: int
    headers: object = None
    content: bytes = b""

    @property
    def is_success(self):
        return self.status_code < 300


@contextmanager
def _with_code_of(stand_in, function):
    """Change the function itself, since modules have imported it by its name."""
    original, function.__code__ = function.__code__, stand_in.__code__
    try:
        yield
    finally:
        function.__code__ = original


def _one_by_one(action, items, *, at_once):
    """As with `in_parallel`, one action's error stops no other."""
    results, errors = [], []
    for item in list(items):
        try:
            results.append(action(item))
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return results


def _parsed_once(records, record_type, row, _parse=Record.from_row.__func__):
    """The app edits only copies of what it reads, so all readers of a row can share one record."""
    if (key := (row.key, row.etag)) not in records:
        records[key] = _parse(record_type, row)
    return records[key]


def _decoded_once(token, *arguments, _decode=jwt.decode, **options):
    if token not in _claims_by_token:
        _claims_by_token[token] = _decode(token, *arguments, **options)
    return _claims_by_token[token]


def _copy_of_model(model, memo=None):
    kind, fields, extra = type(model), model.__dict__.copy(), model.__pydantic_extra__
    for name in _mutable_fields(kind):
        if (value := fields[name]) is not None:
            fields[name] = _copier(type(value))(value)
    duplicate = object.__new__(kind)
    _assign(duplicate, "__dict__", fields)
    _assign(duplicate, "__pydantic_extra__", None if extra is None else _copy_of_dict(extra) if extra else {})
    _assign(duplicate, "__pydantic_fields_set__", model.__pydantic_fields_set__.copy())
    _assign(
        duplicate, "__pydantic_private__", model.__pydantic_private__ and deepcopy(model.__pydantic_private__)
    )
    return duplicate


def _copy_of_dict(values):
    return {key: _copier(type(each))(each) for key, each in values.items()}


def _copy_of_list(values):
    return [_copier(type(each))(each) for each in values]


@cache
def _copier(kind):
    if _is_immutable(kind):
        return lambda value: value
    if issubclass(kind, BaseModel):
        return _copy_of_model
    return {list: _copy_of_list, dict: _copy_of_dict}.get(kind, deepcopy)


@cache
def _mutable_fields(model_type):
    return [name for name, field in model_type.model_fields.items() if not _is_immutable(field.annotation)]


def _is_immutable(annotation):
    if (origin := get_origin(annotation)) in (Union, UnionType):
        return all(map(_is_immutable, get_args(annotation)))
    kind = origin or annotation
    is_plain = isinstance(kind, type) and issubclass(
        kind, str | int | float | datetime | Enum | frozenset | None
    )
    return is_plain or origin is Literal
