"""`_core.pyi` declares exactly the names and the parameters of the extension module."""

import ast
import re
from enum import Enum
from pathlib import Path

import pytest

from fastcensreg import _native
from fastcensreg._native import core

STUB = ast.parse(Path(_native.__file__).with_name("_core.pyi").read_text())


def get_declarations(node):
    declarations = {}
    for statement in node.body:
        match statement:
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.AnnAssign(target=ast.Name(id=name))
                | ast.Assign(targets=[ast.Name(id=name)])
            ):
                declarations[name] = statement
    return declarations


def get_public_names(names):
    return {name for name in names if not name.startswith("_")}


def assert_same_parameters(function, declaration):
    """pybind11 puts each overload's signature in the docstring."""
    expected = [argument.arg for argument in declaration.args.args]
    if declaration.args.kwonlyargs:
        expected += ["*", *(argument.arg for argument in declaration.args.kwonlyargs)]
    signatures = re.findall(rf"{declaration.name}\((?!\*args)(.*)\) ->", function.__doc__)
    assert signatures
    for signature in signatures:
        assert re.findall(r"(?:^|, )(\w+(?=: )|\*)", signature) == expected


def test_stub_declares_every_name():
    assert get_declarations(STUB).keys() == get_public_names(vars(core))


@pytest.mark.parametrize("name", get_declarations(STUB))
def test_declaration_matches_module(name):
    declaration = get_declarations(STUB)[name]
    value = getattr(core, name)
    if isinstance(declaration, ast.FunctionDef):
        assert_same_parameters(value, declaration)
    elif isinstance(declaration, ast.AnnAssign):
        assert isinstance(value, int)
    elif issubclass(value, Enum):
        members = get_declarations(declaration)
        expected = {key: ast.literal_eval(member.value) for key, member in members.items()}
        assert {member.name: member.value for member in value} == expected
    else:
        members = get_declarations(declaration)
        assert get_public_names(members) == get_public_names(vars(value))
        for key, member in members.items():
            if isinstance(member, ast.FunctionDef):
                assert_same_parameters(getattr(value, key), member)
