"""Where `backend` and `n_jobs` come from when an estimator does not say."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from typing import Any

from ufpm.backends import Backend, get_backend

_global: dict[str, Any] = {}
_local: ContextVar[dict[str, Any] | None] = ContextVar("ufpm_config", default=None)


def get_config() -> dict[str, Any]:
    """The `backend` and `n_jobs` in force.

    Each comes from `config_context`, else `set_config`, else the environment variable ``UFPM_BACKEND`` or
    ``UFPM_N_JOBS``. The defaults are ``"threads"`` and -1.

    Examples
    --------
    >>> sorted(get_config())
    ['backend', 'n_jobs']
    """
    n_jobs = os.environ.get("UFPM_N_JOBS", "").strip() or "-1"
    if not n_jobs.removeprefix("-").isdecimal() or int(n_jobs) == 0:
        raise ValueError(f"UFPM_N_JOBS is {n_jobs!r}; give a number of threads, or -1 for all cores.")
    environment = {"backend": os.environ.get("UFPM_BACKEND") or "threads", "n_jobs": int(n_jobs)}
    return environment | _global | (_local.get() or {})


def set_config(backend: str | Backend | None = None, n_jobs: int | None = None) -> None:
    """Set the defaults of the whole process. None leaves a setting as it is.

    Parameters
    ----------
    backend : str or backend, optional
        ``"serial"``, ``"threads"``, ``"spark"``, ``"hadoop"`` or a backend object.
    n_jobs : int, optional
        Threads, with -1 for all cores.
    """
    _global.update(_checked(backend, n_jobs))


@contextmanager
def config_context(backend: str | Backend | None = None, n_jobs: int | None = None) -> Iterator[None]:
    """Like `set_config`, but for this thread and until the block ends.

    Examples
    --------
    >>> with config_context(backend="serial"):
    ...     get_config()["backend"]
    'serial'
    """
    token = _local.set((_local.get() or {}) | _checked(backend, n_jobs))
    try:
        yield
    finally:
        _local.reset(token)


def resolve(backend: str | Backend | None, n_jobs: int | None) -> tuple[Backend, int]:
    """The backend object and `n_jobs` for an estimator's arguments."""
    settings = get_config() | _checked(backend, n_jobs)
    return get_backend(settings["backend"]), int(settings["n_jobs"])


def _checked(backend: str | Backend | None, n_jobs: int | None) -> dict[str, Any]:
    if backend is not None:
        get_backend(backend)
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0):
        raise ValueError(f"n_jobs is {n_jobs!r}; give a number of threads, or -1 for all cores.")
    return {name: value for name, value in [("backend", backend), ("n_jobs", n_jobs)] if value is not None}
