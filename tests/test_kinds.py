"""Outside agents/, code asks what an agent can do, and never what its kind is called."""

import ast
from pathlib import Path

import exf_weixin
from exf_weixin.agents.kinds import KINDS, kind_named

SOURCE = Path(exf_weixin.__file__).parent


def comparisons(code):
    """The lines on which something that is called a kind meets a kind's name."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Match):
            parts = [node.subject, *(case.pattern for case in node.cases)]
        else:
            parts = [node] if isinstance(node, ast.Compare) else []
        words = [each.value for part in parts for each in ast.walk(part) if isinstance(each, ast.Constant)]
        if set(words) & set(KINDS) and any("kind" in ast.unparse(part) for part in parts):
            yield node.lineno


def test_no_module_outside_agents_compares_a_kinds_name():
    sample = 'spec.kind == "acp"\nentry["kind"] in ("codex", "x")\nmatch kind:\n  case "echo": pass\nname == "codex"'
    assert sorted(comparisons(sample)) == [1, 2, 3]
    modules = [path for path in SOURCE.rglob("*.py") if SOURCE / "agents" not in path.parents]
    assert modules and [(path.name, line) for path in modules for line in comparisons(path.read_bytes())] == []


def test_each_listed_kind_loads_under_its_own_name():
    assert [kind_named(name).kind for name in KINDS] == list(KINDS)
