"""What import-linter cannot see: a lower layer reaching a higher one through the names that `ufpm` itself offers."""

import ast
from pathlib import Path

import pytest

import ufpm

PACKAGE = Path(ufpm.__file__).parent
FACES = {"__init__", "__main__", "cli", "spark", "testing"}
SOURCES = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py"))]


def names_taken_from_the_package(source):
    for node in ast.walk(ast.parse((PACKAGE / source).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module == "ufpm":
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "ufpm":
            yield node.attr


@pytest.mark.parametrize("source", [path for path in SOURCES if Path(path.parts[0]).stem not in FACES], ids=str)
def test_only_the_faces_use_the_public_names(source):
    assert set(names_taken_from_the_package(source)) <= {"_kernels", "__version__"}
