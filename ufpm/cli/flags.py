"""A Python parameter as a flag of the command."""

import argparse
from collections.abc import Callable
from typing import Any

Flags = dict[str, dict[str, Any]]
"""For each parameter's name, the keywords of ``add_argument``."""


def value(parse: Callable[[str], Any], help: str, **keywords: Any) -> dict[str, Any]:
    """A flag that takes one value."""
    return {"type": parse, "help": help, **keywords}


def repeated(parse: Callable[[str], Any], help: str, **keywords: Any) -> dict[str, Any]:
    """A flag that may be given several times, and makes a list."""
    return value(parse, help, action="append", **keywords)


def switch(help: str) -> dict[str, Any]:
    """A pair of flags such as ``--verbose`` and ``--no-verbose``."""
    return {"action": argparse.BooleanOptionalAction, "help": help}


def flag(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def given(arguments: argparse.Namespace, flags: Flags) -> dict[str, Any]:
    """The parameters whose flags were typed. The others keep their Python defaults."""
    return {name: setting for name, setting in vars(arguments).items() if name in flags}


def only(parameters: dict[str, Any], *names: str) -> dict[str, Any]:
    """Those of the parameters that have these names."""
    return {name: parameters[name] for name in names if name in parameters}
