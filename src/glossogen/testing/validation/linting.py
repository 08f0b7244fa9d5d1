"""The prompt linter. It reads templates and Python source, and imports and builds nothing."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from jinja2 import TemplateSyntaxError, nodes

from glossogen.authoring.templates import environment
from glossogen.support.errors import InputError, unknown_name
from glossogen.testing.validation.findings import Finding, Severity, place_of

_PROMPT_SIZED = 300

_NAME = re.compile(r"[\w*./-]+\.jinja")
_BY_CONVENTION = re.compile(r"(?:(?P<role>.+)_)?(?:system|briefing|postmortem|probe|explain)\.jinja")
_NOT_SOURCE = {"__pycache__", "build", "dist", "node_modules", "site-packages", "tests"}


@dataclass(frozen=True)
class _Text:
    """A string in code or in a template's tag. Each part that is computed at run time is written as `*`."""

    text: str
    place: str

    @property
    def is_computed(self) -> bool:
        """Whether so much of it is computed that it could name any template."""
        return not re.search(r"[^\W_]", self.text.removesuffix(".jinja"))


@dataclass
class _Package:
    """A `prompts/` folder, whether or not it exists, and the code that renders from it."""

    prompts: Path
    strings: list[_Text] = field(default_factory=list)
    bases: set[str] = field(default_factory=set)

    @property
    def is_scenario(self) -> bool:
        has_presets = any(self.prompts.parent.glob("knobs_*.json"))
        return has_presets or (
            self.prompts.is_dir() and any(each.endswith("Scenario") for each in self.bases)
        )

    @property
    def names(self) -> list[_Text]:
        return [each for each in self.strings if _NAME.fullmatch(each.text)]

    @property
    def templates(self) -> list[str]:
        return sorted(path.relative_to(self.prompts).as_posix() for path in self.prompts.rglob("*.jinja"))


def lint_prompts(root: Path, unused: Severity = "error") -> tuple[int, list[Finding]]:
    """Return the number of templates in the `prompts/` folders under `root`, and the findings."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder.")
    root = root.resolve()
    findings: list[Finding] = []
    packages = _read_packages(root.parent if root.name == "prompts" else root, findings)
    everywhere = [name for package in packages for name in package.templates]
    for package in packages:
        includes = {name: list(_read_template(package, name, findings)) for name in package.templates}
        findings += _unanswered_names(package, everywhere)
        findings += _unused_templates(package, includes, unused)
        findings += _prompts_in_code(package)
    return len(everywhere), findings


def _read_packages(root: Path, findings: list[Finding]) -> list[_Package]:
    """Assign each Python file to the nearest `prompts/` folder beside or above it."""
    owners: dict[Path, _Package] = {}
    for name, subfolders, files in os.walk(root):
        folder = Path(name)
        subfolders[:] = sorted(each for each in subfolders if _holds_source(folder / each))
        above = owners.get(folder.parent)
        inherits = above and above.prompts.is_dir() and "prompts" not in subfolders
        package = owners[folder] = above if above and inherits else _Package(folder / "prompts")
        for file in sorted(files):
            if file.endswith(".py") and not file.startswith("test_"):
                _read_code(folder / file, package, findings)
    return list({package.prompts: package for package in owners.values()}.values())


def _holds_source(folder: Path) -> bool:
    return not (folder.name.startswith(".") or folder.name in _NOT_SOURCE or (folder / "pyvenv.cfg").exists())


def _read_code(path: Path, package: _Package, findings: list[Finding]) -> None:
    try:
        pending: list[ast.AST] = [ast.parse(path.read_bytes())]
    except (SyntaxError, ValueError) as error:
        problem = f"the names in this file cannot be read: {getattr(error, 'msg', error)}."
        findings.append(Finding(place_of(path, getattr(error, "lineno", None)), problem, "Mend its syntax."))
        return
    file = place_of(path)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # Skip docstrings. A tool's docstring is a prompt, but it belongs in the code.
        if isinstance(node, ast.expr) and (text := _text_of(node)).strip("*"):
            package.strings.append(_Text(text, f"{file}:{node.lineno}"))
        if isinstance(node, ast.ClassDef):
            package.bases.update(ast.unparse(base).partition("[")[0].split(".")[-1] for base in node.bases)
        # The literal parts of a string that is put together are not names by themselves.
        is_put_together = isinstance(node, ast.JoinedStr | ast.BinOp) and _text_of(node) != "*"
        children = reversed(list(ast.iter_child_nodes(node)))
        pending += [each for each in children if not (is_put_together and isinstance(each, ast.Constant))]


def _text_of(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text.replace("*", " ")  # A glob is not a name, and must not pass for a computed part.
        case ast.JoinedStr(values=parts):
            return "".join(map(_text_of, parts))
        case ast.BinOp(left=left, op=ast.Add(), right=ast.Constant(value=str(end))) if end.endswith(".jinja"):
            return _text_of(left) + end
    return "*"


def _read_template(package: _Package, name: str, findings: list[Finding]) -> Iterator[_Text]:
    """Yield the names that it includes, imports or extends."""
    path, jinja = package.prompts / name, environment(package.prompts)
    try:
        source = path.read_text(encoding="utf-8-sig")
        jinja.compile(source, raw=True)  # Unlike parsing, this finds an unknown filter.
    except TemplateSyntaxError as error:
        findings.append(Finding(place_of(path, error.lineno), f"it does not parse: {error}", "Mend the tag."))
        yield from (_Text(each, "") for each in _NAME.findall(source))
        return
    except (UnicodeDecodeError, OSError) as error:
        findings.append(Finding(place_of(path), f"it cannot be read: {error}.", "Save it as UTF-8 text."))
        return
    for tag in jinja.parse(source).find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
        assert isinstance(tag, nodes.Include | nodes.Import | nodes.FromImport | nodes.Extends)
        options = tag.template.items if isinstance(tag.template, nodes.List | nodes.Tuple) else [tag.template]
        wanted = [_Text(_name_in_tag(each), place_of(path, tag.lineno)) for each in options]
        yield from wanted
        for each in wanted:
            if ".." in PurePosixPath(each.text).parts or each.text.startswith("/"):
                problem = f"{each.text!r} is outside the search folder, {place_of(package.prompts)}."
                findings.append(
                    Finding(each.place, problem, "Move it into that folder, and name it from there.")
                )
                break
        else:
            found = any(any(package.prompts.glob(each.text)) for each in wanted if each.text.strip("./"))
            if wanted and not found and not getattr(tag, "ignore_missing", False):
                findings.append(_missing(wanted[0], package, PurePosixPath(name).parent))


def _name_in_tag(node: nodes.Expr) -> str:
    if isinstance(node, nodes.Concat | nodes.Add):
        parts = node.nodes if isinstance(node, nodes.Concat) else [node.left, node.right]
        return re.sub(r"\*+", "*", "".join(map(_name_in_tag, parts)))
    return str(node.value) if isinstance(node, nodes.Const) else "*"


def _missing(name: _Text, package: _Package, beside: PurePosixPath) -> Finding:
    if (meant := str(beside / name.text)) in package.templates:
        mend = f"Write {meant!r}: names resolve against the search folder, not the including file."
        return Finding(name.place, f"unknown template {name.text!r}.", mend)
    return Finding.worded(unknown_name("template", name.text, package.templates), name.place, "")


def _unanswered_names(package: _Package, everywhere: list[str]) -> Iterator[Finding]:
    """Find the template names in code that match no file.

    Code with no templates of its own is a library, so it may name the templates of any other package.
    """
    is_scenario = package.is_scenario
    templates = package.templates if is_scenario or package.prompts.is_dir() else everywhere
    for name in package.names:
        is_a_scenarios = not is_scenario and _BY_CONVENTION.fullmatch(name.text)
        if not (
            name.is_computed or is_a_scenarios or any(fnmatchcase(each, name.text) for each in templates)
        ):
            yield _missing(name, package, PurePosixPath())


def _unused_templates(
    package: _Package, includes: dict[str, list[_Text]], severity: Severity
) -> Iterator[Finding]:
    words, names, is_scenario = {each.text for each in package.strings}, package.names, package.is_scenario

    def is_named(template: str, by: Iterable[_Text]) -> bool:
        stem = PurePosixPath(template).stem
        is_spelt_out = not words.isdisjoint((template, stem, stem.rpartition("_")[2]))
        wanted = (each for each in by if is_spelt_out or not each.is_computed)
        return any(fnmatchcase(template, each.text.removeprefix("./")) for each in wanted)

    pending = [
        each
        for each in includes
        if is_named(each, names) or (is_scenario and _is_conventional(each, package))
    ]
    unused = [each for each in includes if each not in pending]
    while pending:
        included = includes[pending.pop()]
        pending += [each for each in unused if is_named(each, included)]
        unused = [each for each in unused if each not in pending]
    for template in unused:
        convention = _BY_CONVENTION.fullmatch(template) if is_scenario else None
        why = f": the code names no role {convention['role']!r}" if convention else ""
        problem = f"nothing renders or includes this template{why}."
        yield Finding(
            place_of(package.prompts / template), problem, "Use it, rename it or delete it.", severity
        )


def _is_conventional(template: str, package: _Package) -> bool:
    """Whether the platform renders this template by its name alone, as it does `system.jinja`."""
    if not (convention := _BY_CONVENTION.fullmatch(template)):
        return template == "outcome.jinja" and "StagedScenario" in package.bases
    roles = (each.text for each in package.strings if not each.is_computed)
    return not convention["role"] or any(fnmatchcase(convention["role"], role) for role in roles)


def _prompts_in_code(package: _Package) -> Iterator[Finding]:
    for each in package.strings if package.is_scenario else ():
        if len(each.text) >= _PROMPT_SIZED:
            problem = f"a string of {len(each.text)} characters looks like a prompt."
            yield Finding(each.place, problem, "If it is one, move it to a template in prompts/.", "advice")
