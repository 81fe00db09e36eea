"""Quicker forms of a few calls, which would otherwise take half of a run's time."""

from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime
from enum import Enum
from functools import cache, partial
from unittest.mock import patch

import jwt
from pydantic import BaseModel

from shared.records.record import Record

_assign, _immutable = object.__setattr__, set()
_claims_by_token = {}
_header_of = cache(jwt.get_unverified_header)


@contextmanager
def installed():
    with (
        patch.multiple(jwt, decode=_decoded_once, get_unverified_header=_header_of),
        patch.object(BaseModel, "__deepcopy__", _copy_of_model),
        patch.object(Record, "from_row", classmethod(partial(_parsed_once, {}))),
    ):
        yield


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
    duplicate, extra = object.__new__(type(model)), model.__pydantic_extra__
    _assign(duplicate, "__dict__", _copy_of_dict(model.__dict__))
    _assign(duplicate, "__pydantic_extra__", None if extra is None else _copy_of_dict(extra))
    _assign(duplicate, "__pydantic_fields_set__", set(model.__pydantic_fields_set__))
    _assign(
        duplicate, "__pydantic_private__", model.__pydantic_private__ and deepcopy(model.__pydantic_private__)
    )
    return duplicate


def _copy_of_dict(values):
    return {key: each if type(each) in _immutable else _copy_of(each) for key, each in values.items()}


def _copy_of(value):
    kind = type(value)
    if kind is list:
        return [each if type(each) in _immutable else _copy_of(each) for each in value]
    if kind is dict:
        return _copy_of_dict(value)
    if hasattr(kind, "__pydantic_fields__"):
        return _copy_of_model(value)
    if issubclass(kind, str | int | float | datetime | Enum | frozenset | None):
        _immutable.add(kind)
        return value
    return deepcopy(value)
