"""A worker's check that it has the driver's ufpm. The driver sends this module along, so it imports nothing of ufpm."""

import socket
import sys
from importlib import import_module


def find_problem(wanted: str, module: str) -> str | None:
    """Why this Python cannot work for a driver of the version `wanted`, whose tasks need `module`; or None."""
    try:
        version = import_module("ufpm").__version__
        if version == wanted:
            import_module("ufpm._kernels")
            import_module(module)
            return None
        found = f"version {version}"
    except ImportError as error:
        cause = " ".join(str(error).split())  # on one line
        found = f"none that loads ({cause})"
    return f"needs ufpm {wanted} for {sys.executable} on {socket.gethostname()}, but has {found}"
