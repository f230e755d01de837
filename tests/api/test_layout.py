import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = ("schemas", "haystacks", "generators", "cards", "hayrick")


def test_a_public_class_name_means_one_thing():
    homes = defaultdict(set)
    for path in (path for folder in SOURCE for path in (ROOT / folder).rglob("*.py")):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].add(str(path.resolve().relative_to(ROOT.resolve())))
    # Plug-ins import what a solver is given under this name.
    homes["Prompt"].remove("hayrick/verify/solvers/base.py")
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
