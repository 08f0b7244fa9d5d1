"""Reading the JSON, YAML and TOML files that people write, however they were saved."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from glossogen.support.errors import InputError
from glossogen.support.storage import read_text
from glossogen.support.text import decode_file, without_surrogates

_MAX_FILE_BYTES = 4_000_000
_MAX_YAML_CHARS = 200_000
MAX_DEPTH = 32
_MAX_YAML_VALUES = 100_000

KeyPath = tuple[str | int, ...]

_JSON_TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\\n]++|\\.)*+"?)'
    r"|(?P<blank>(?://|#)[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|[\s\u200b]++)"
    r'|[{}\[\],:]|[^"{}\[\],:/#\s\u200b]++|/'
)
_FENCED = re.compile(r"(\s*+```\w*+ *+\n)(.*\n)```\s*+", re.DOTALL)
_LAYOUT_SPACE = re.compile(r"^[ \xa0]*+(?:-[ \xa0]*+)?(?:[\w.-]++[ \xa0]*+[:=][ \xa0]*+)?", re.MULTILINE)
_TOML_LINE = re.compile(r'\s*(?:\[+(?P<table>[\w."\- ]+)\]|(?P<key>[\w."\-]+)\s*=)')


@dataclass
class Document:
    """A file's data, and the line of each key. `duplicates` has a message for each key given twice."""

    name: str
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    duplicates: list[str] = field(default_factory=list)

    def place(self, path: KeyPath = ()) -> str:
        """`file:line` of a key, or of the nearest key above it. A list's item is at its first key."""
        if path and isinstance(path[-1], int):
            path = next((each for each in self.lines if each[:-1] == path), path)
        while path and path not in self.lines:
            path = path[:-1]
        return f"{self.name}:{self.lines[path]}" if path else self.name

    def note_key(self, path: KeyPath, line: int) -> None:
        if path in self.lines:
            first = self.lines[path]
            self.duplicates.append(
                f"{self.name}:{line}: duplicate key {path[-1]!r}; it is also on line {first}."
            )
        self.lines[path] = line

    def too_deep(self) -> InputError:
        return InputError(f"{self.name}: values are nested more than {MAX_DEPTH} levels deep.")


def read_document(path: Path | str) -> Document:
    """Raises `InputError`, naming the file and line."""
    document = parse_document(Path(path))
    if document.duplicates:
        raise InputError(*document.duplicates)
    return document


def parse_document(path: Path) -> Document:
    """As `read_document`, but leaves duplicates for the caller to report with its other findings."""
    try:
        with path.open("rb") as file:
            raw = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    if len(raw) > _MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {_MAX_FILE_BYTES:,} bytes.")
    text = _without_paste_marks(decode_file(raw, "replace"))
    if not text.strip():
        raise InputError(f"{path}: the file is empty.")
    document = Document(str(path))
    readers = {".json": _read_json, ".yaml": _read_yaml, ".yml": _read_yaml, ".toml": _read_toml}
    try:
        readers[path.suffix.lower() if path.suffix.lower() in readers else _guess_suffix(text)](
            document, text
        )
    except RecursionError:
        raise document.too_deep() from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    document.data = _plain(document, document.data, depth=0)
    if "\ufffd" in text and "\ufffd" in str(document.data):
        read_text(path)  # It refuses bytes that are not text. In a comment they did no harm.
    return document


def parse_json_value(name: str, text: str) -> Any:
    """One value, typed on a command line or written in a reply, read as a JSON file would be."""
    document = Document(name)
    try:
        _read_json(document, text)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from error
    if document.duplicates:
        raise InputError(*document.duplicates)
    return _plain(document, document.data, depth=0)


def plain_value(name: str, value: object) -> Any:
    """A program's own value, as if it had been read from a file. It may hold ranges and NumPy arrays."""

    def as_list(other: Any) -> object:
        return other.tolist() if hasattr(other, "tolist") else list(other)

    try:
        return _plain(Document(name), to_jsonable_python(value, fallback=as_list), depth=0)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: a value is not one that JSON can hold: {error}") from error


def without_fence(text: str) -> str:
    """Text copied from a chat may keep its code fence. Its lines keep their numbers."""
    fenced = _FENCED.fullmatch(text)
    return "\n" * fenced[1].count("\n") + fenced[2] if fenced else text


def _without_paste_marks(text: str) -> str:
    """Text copied from a web page may have no-break spaces for layout."""
    return _LAYOUT_SPACE.sub(lambda spaces: spaces[0].replace("\xa0", " "), without_fence(text))


def _guess_suffix(text: str) -> str:
    first = next((line for line in map(str.strip, text.splitlines()) if line[:1] not in ("", "#")), "")
    return ".toml" if _TOML_LINE.match(first) else ".json" if first[:1] in "{[/" else ".yaml"


def _plain(document: Document, value: Any, depth: int) -> Any:
    """Converts a value to the types that JSON has, so that it can be logged."""
    if depth > MAX_DEPTH:
        raise document.too_deep()
    if isinstance(value, dict):
        return {
            without_surrogates(str(key)): _plain(document, item, depth + 1) for key, item in value.items()
        }
    if isinstance(value, list):
        return [_plain(document, item, depth + 1) for item in value]
    return value if isinstance(value, int | float | None) else without_surrogates(str(value))


def _read_json(document: Document, text: str) -> None:
    """Blank out comments and trailing commas in place, so that the parser's line numbers stay right."""
    pieces: list[str] = []
    path: list[str | int] = []
    line, previous = 1, -1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if match["blank"]:
            line += token.count("\n")
            pieces.append(re.sub(r"[^\n]", " ", token))
            continue
        before = pieces[previous] if previous >= 0 else ""
        if token in "{[":
            path.append("" if token == "{" else 0)
            if len(path) > MAX_DEPTH:
                raise document.too_deep()
        elif token in "}]" and path:
            path.pop()
            if before == ",":
                pieces[previous] = " "
        elif token == "," and path and isinstance(path[-1], int):
            path[-1] += 1
        elif token == ":" and path and before.startswith('"'):
            path[-1] = before[1:-1]
            document.note_key(tuple(path), line)
        previous = len(pieces)
        pieces.append({"True": "true", "False": "false", "None": "null"}.get(token, token))
    try:
        document.data = json.loads("".join(pieces), strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{document.name}:{error.lineno}: {_json_advice(text, error)}") from error


def _json_advice(text: str, error: json.JSONDecodeError) -> str:
    shown = text.split("\n")[error.lineno - 1][max(0, error.colno - 40) : error.colno + 40].strip()
    if re.search(r"\d,\d", text[max(0, error.pos - 2) : error.pos + 1]):
        return f"write decimals with a point, not a comma: {shown}"
    if text[error.pos : error.pos + 1] in tuple("'\u2018\u2019\u201c\u201d\u201e"):
        return f'JSON needs straight double quotes ("): {shown}'
    return f"not valid JSON: {error.msg.lower()}, at column {error.colno}: {shown}"


def _read_yaml(document: Document, text: str) -> None:
    from ruamel.yaml import YAML, MappingNode, SequenceNode
    from ruamel.yaml.error import YAMLError

    if len(text) > _MAX_YAML_CHARS:
        raise ValueError(f"longer than the limit for YAML, {_MAX_YAML_CHARS:,} characters. Use JSON.")
    values_seen = 0

    def walk(node: Any, path: KeyPath) -> None:
        # Aliases are followed, so a small file that expands to a huge value is caught before it is built.
        nonlocal values_seen
        values_seen += 1
        if values_seen > _MAX_YAML_VALUES:
            raise ValueError(f"expands to more than {_MAX_YAML_VALUES:,} values.")
        if len(path) > MAX_DEPTH:
            raise document.too_deep()
        if isinstance(node, MappingNode):
            for key, value in node.value:
                document.note_key((*path, str(key.value)), key.start_mark.line + 1)
                walk(value, (*path, str(key.value)))
        elif isinstance(node, SequenceNode):
            for index, item in enumerate(node.value):
                walk(item, (*path, index))

    yaml = YAML(typ="safe", pure=True)
    yaml.allow_duplicate_keys = True
    yaml.max_depth = MAX_DEPTH + 1
    try:
        root = yaml.compose(text)
        walk(root, ())
        document.data = yaml.constructor.construct_document(root) if root else None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{document.name}:{mark.line + 1}" if mark else document.name
        problem = str(getattr(error, "problem", None) or error)
        if problem.startswith("mapping values are not allowed") or problem.endswith("found '<scalar>'"):
            problem += ". Text that has a colon, or begins with a quote or a bracket, needs quotes."
        raise InputError(f"{place}: not valid YAML: {problem}") from error


def _read_toml(document: Document, text: str) -> None:
    table: KeyPath = ()
    for number, line in enumerate(text.split("\n"), start=1):
        if match := _TOML_LINE.match(line):
            parts = tuple(part.strip('" ') for part in (match["table"] or match["key"]).split("."))
            if len(parts) > MAX_DEPTH:
                raise document.too_deep()
            table = parts if match["table"] else table
            document.lines.setdefault(parts if match["table"] else (*table, *parts), number)
    try:
        document.data = tomllib.loads(text + "\n")  # An error on an unended last line would have no number.
    except tomllib.TOMLDecodeError as error:
        at = re.search(r" \(at line (\d+), column \d+\)", str(error))
        place = f"{document.name}:{at[1]}" if at else document.name
        shown = ": " + text.split("\n")[int(at[1]) - 1].strip()[:80] if at else ""
        problem = str(error)[: at.start() if at else None].replace(
            "Cannot overwrite a value", "duplicate key"
        )
        raise InputError(f"{place}: not valid TOML: {problem}{shown}") from error
