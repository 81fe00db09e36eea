"""Quicker forms of two library calls, which would otherwise take over a quarter of a run's time."""

from contextlib import contextmanager
from copy import copy, deepcopy
from datetime import datetime
from enum import Enum
from functools import cache
from unittest.mock import patch

import jwt
from pydantic import BaseModel

_claims_by_token = {}


@contextmanager
def installed():
    with patch.object(jwt, "decode", _decoded_once), patch.object(BaseModel, "__deepcopy__", _copy_of_model):
        yield


def _decoded_once(token, *arguments, _decode=jwt.decode, **options):
    if token not in _claims_by_token:
        _claims_by_token[token] = _decode(token, *arguments, **options)
    return _claims_by_token[token]


def _copy_of_model(model, memo=None):
    duplicate = copy(model)
    for fields in (duplicate.__dict__, duplicate.__pydantic_extra__ or {}):
        for name, value in fields.items():
            if not _is_immutable(type(value)):
                fields[name] = _copy_of(value)
    return duplicate


def _copy_of(value):
    kind = type(value)
    if kind is list:
        return [_copy_of(each) for each in value]
    if kind is dict:
        return {key: _copy_of(each) for key, each in value.items()}
    if _is_immutable(kind):
        return value
    return _copy_of_model(value) if isinstance(value, BaseModel) else deepcopy(value)


@cache
def _is_immutable(kind):
    return issubclass(kind, str | int | float | datetime | Enum | frozenset | None)
