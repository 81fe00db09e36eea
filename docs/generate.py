"""Rewrites the parts of the manual that come from the code. Run it with `make docs`.

A page marks such a part with the lines `<!--generated:NAME-->` and `<!--end-->`, where NAME is in `PARTS`.
"""

import ast
import inspect
import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any

import typer

from airlock_cli import cli
from shared import settings
from shared.api.app import PREFIX, create_api
from shared.errors import Code, FaultCode
from shared.formats import registry
from shared.formats.model import Format, Limits
from shared.prices import Prices
from shared.settings import GIB, KINDS, MIB, Settings, variable_name

DOCS = Path(__file__).parent
INFRA = DOCS.parent / "infra"
# The page describes these once, for all commands.
COMMON_OPTIONS = {"--url", "--token", "--data"}

_PART = re.compile(r"(<!--generated:([\w-]+)-->\n).*?(<!--end-->)", re.DOTALL)
_BICEP_PARAMETER = re.compile(r"@description\('(.*)'\)\n(?:@.*\n)*param (\w+) \w+(?: = (.*))?")


def routes() -> str:
    rows = [
        (f"`{method.upper()} {path.removeprefix(PREFIX)}`", _paragraphs(operation["description"])[0])
        for path, operations in create_api().openapi()["paths"].items()
        for method, operation in operations.items()
    ]
    return _table(["Route", "Purpose"], rows)


def errors() -> str:
    meanings = _docstrings(inspect.getsource(Code))
    rows = [(str(code.status), f"`{code.name.lower()}`", meanings[code.name]) for code in Code]
    return _table(["Status", "`code`", "Meaning"], rows)


def faults() -> str:
    meanings = _docstrings(inspect.getsource(FaultCode))
    return _table(["`error.code`", "Meaning"], [(f"`{code}`", meanings[code.name]) for code in FaultCode])


def setting_sections() -> str:
    source = inspect.getsource(Settings)
    meanings, sections = _docstrings(source), []
    for title, text in re.findall(r"# Section: (.*?)\n(.*?)(?=# Section|@property)", source, re.DOTALL):
        rows, fields = [], []
        for field in re.findall(r"^    (\w+): ", text, re.MULTILINE):
            fields.append(field)
            if field in meanings:
                [default] = set(map(_default_of, fields))
                rows.append((_as_code(map(variable_name, fields)), default, meanings[field]))
                fields = []
        if fields:
            raise ValueError(f"Give {fields[-1]} a docstring, in {settings.__file__}.")
        sections.append(f"## {title}\n\n{_table(['Setting', 'Default', 'Meaning'], rows)}")
    return "\n".join(sections)


def commands() -> str:
    rows = []
    for name, command in _commands_of(typer.main.get_command(cli.app), "airlock"):
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        usage = " ".join([name, *(each.metavar or each.name.upper() for each in arguments)])
        flags = [flag for each in command.params for flag in (*each.opts, *each.secondary_opts)]
        options = _as_code(flag for flag in flags if flag.startswith("--") and flag not in COMMON_OPTIONS)
        rows.append((f"`{usage}`", " ".join(_paragraphs(command.help)), options))
    return _table(["Command", "Purpose", "Options"], rows)


def deployment_options() -> str:
    given = json.loads((INFRA / "main.parameters.json").read_text())["parameters"]
    variables = {
        name: f"`{found[0]}`"
        for name, value in given.items()
        if (found := re.search(r"AIRLOCK_\w+", str(value)))
    }
    rows = []
    for meaning, name, default in _BICEP_PARAMETER.findall((INFRA / "main.bicep").read_text()):
        if name in variables:
            # A description names other parameters as Bicep does.
            meaning = re.sub(r"\b[a-z]+[A-Z]\w+", lambda word: variables.get(word[0], word[0]), meaning)
            default = _as_code(filter(None, [default.strip("'")])) if default else "required"
            rows.append((variables[name], default, meaning.replace("\\'", "'")))
    return _table(["Variable", "Default", "Meaning"], rows)


def formats() -> str:
    modules: dict[ModuleType, set[int]] = {}
    for each in registry.FORMATS:
        modules.setdefault(_module_of(each), set()).add(_largest_file(each))
    rows = [
        (files.rstrip("."), treatment, " or ".join(_size(size) for size in sorted(sizes) if size))
        for module, sizes in modules.items()
        for files, treatment in [_paragraphs(module.__doc__)[:2]]
    ]
    # The registry begins with programs, which a reader looks for last.
    return _table(["Files", "Treatment", "Judged up to"], [*rows[1:], rows[0]])


PARTS: dict[str, Callable[[], str]] = {
    "routes": routes,
    "errors": errors,
    "faults": faults,
    "settings": setting_sections,
    "commands": commands,
    "deployment-options": deployment_options,
    "formats": formats,
}


def up_to_date(page: str) -> str:
    """Return a page's text with each of its generated parts made afresh."""
    return _PART.sub(lambda part: f"{part[1]}\n{PARTS[part[2]]()}\n{part[3]}", page)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:], ""])


def _as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _paragraphs(text: str | None) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in (text or "").split("\n\n")]


def _docstrings(source_of_class: str) -> dict[str, str]:
    """Return the string that follows each attribute. Python itself keeps none of them."""
    [definition] = ast.parse(source_of_class).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case (
                ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]),
                ast.Expr(value=ast.Constant(value=str(text))),
            ):
                found[name] = " ".join(text.split())
    return found


def _default_of(field: str) -> str:
    """Return a setting's default, as it would be written in the environment. Sizes are easier to read."""
    info = Settings.model_fields[field]
    match default := info.default:
        case _ if info.is_required():
            return "required"
        case None | "":
            return ""
        case bool():
            return f"`{str(default).lower()}`"
        case int() if field.endswith("_bytes"):
            return _size(default)
        case frozenset():
            return f"`{','.join(kind for kind in KINDS if kind in default)}`"
        case Prices():
            return f"`{','.join(f'{name}={price}' for name, price in default)}`"
        case dict():
            sizes = {name: "x".join(str(side) for side in size if side) for name, size in default.items()}
            return f"`{','.join(f'{name}={size}' for name, size in sizes.items())}`"
    return f"`{default}`"


def _size(size: int) -> str:
    return f"{size / GIB:g} GiB" if size >= GIB else f"{size / MIB:g} MiB"


def _commands_of(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from _commands_of(each, f"{name} {word}")


def _module_of(file_format: Format) -> ModuleType:
    modules = (each for each in vars(registry).values() if isinstance(each, ModuleType))
    return next(each for each in modules if any(file_format is value for value in vars(each).values()))


def _largest_file(file_format: Format) -> int:
    """Return the size of the largest upload that the format reads in full, with the default settings."""
    limits, sizes = Limits(0, 0, 0), range(1, Settings.model_fields["max_upload_bytes"].default + 1)
    return bisect_left(sizes, True, key=lambda size: file_format.bytes_needed(size, limits) < size)


if __name__ == "__main__":
    for path in DOCS.rglob("*.md"):
        path.write_text(up_to_date(path.read_text(encoding="utf-8")), encoding="utf-8")
