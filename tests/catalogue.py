"""Finds the marked sentences. `python -m tests.catalogue` adds the new ones to the catalogue and drops the unused."""

import ast
from collections.abc import Iterator
from pathlib import Path

import polib

from exf_weixin.base.language import CATALOGUE, PLACEHOLDER, WORDED_EARLIER

PACKAGE = Path(__file__).parents[1] / "exf_weixin"
_MESSAGE_ARGUMENT = {"_": 0, "N_": 0, "UserError": 1, "SettingError": 0, "Rule": 1, "UsageError": 0, "BadParameter": 0}
_READ_BY_AGENTS = ("engine/tools/", "mcp/")
_ENUMS_OF_SENTENCES = ("Cause", "Mistake", "Fault", "Surprise")


def sources() -> Iterator[tuple[str, ast.Module]]:
    for path in sorted(PACKAGE.rglob("*.py")):
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith(_READ_BY_AGENTS):
            yield name, ast.parse(path.read_text(encoding="utf-8"))


def called(node: ast.AST) -> str:
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def marked(tree: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        position = _MESSAGE_ARGUMENT.get(called(node))
        if position is not None and len(node.args) > position and is_text(node.args[position]):
            yield node.args[position]
        if isinstance(node, ast.ClassDef) and node.name in _ENUMS_OF_SENTENCES:
            yield from (line.value for line in node.body if isinstance(line, ast.Assign) and is_text(line.value))


def template(text: ast.expr) -> str:
    """An f-string's placeholder is named after the variable or attribute that fills it."""
    if isinstance(text, ast.Constant):
        return text.value
    result = ""
    for part in text.values:
        if isinstance(part, ast.Constant):
            result += part.value
            continue
        name = _name_of(part.value)
        names = (name, *(f"{name}{number}" for number in range(2, 10)))
        result += next(f"{{{free}}}" for free in names if f"{{{free}}}" not in result)
    return result


def _name_of(value: ast.expr) -> str:
    match value:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(value=str(name))):
            return name.strip("_").lower()
        case ast.Call(args=[inner, *_]) | ast.BoolOp(values=[inner, *_]) | ast.BinOp(left=inner):
            return _name_of(inner)
    return "value"


def sentences() -> dict[str, bool]:
    """Each, and whether `translate` must find it in a finished text."""
    found: dict[str, bool] = {}
    for _, tree in sources():
        printed_at_once = {node.args[0] for node in ast.walk(tree) if called(node) == "_"}
        for node in marked(tree):
            text = template(node)
            if any(letter.isalpha() for letter in PLACEHOLDER.sub("", text)):
                found[text] = found.get(text, False) or node not in printed_at_once
    return found


def rendered(translations: dict[str, str]) -> str:
    """Sorted, unwrapped and without line numbers, so that changes merge."""
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = {"Language": "zh_CN", "Content-Type": "text/plain; charset=UTF-8"}
    for text, is_worded_earlier in sorted(sentences().items()):
        flags = [WORDED_EARLIER] if is_worded_earlier else []
        catalogue.append(polib.POEntry(msgid=text, msgstr=translations.get(text, ""), flags=flags))
    return str(catalogue)


def translations() -> dict[str, str]:
    return {entry.msgid: entry.msgstr for entry in polib.pofile(str(CATALOGUE), encoding="utf-8")}


if __name__ == "__main__":
    CATALOGUE.write_text(rendered(translations()), encoding="utf-8", newline="\n")
