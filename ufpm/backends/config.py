"""Where `backend` and `n_jobs` come from when an estimator does not say."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from numbers import Integral
from typing import Any

from ufpm.backends import Backend, SparkBackend, get_backend
from ufpm.core.spark_frames import is_spark_frame
from ufpm.core.validation import check, number

_N_JOBS = number(lambda value: value != 0, "a number of threads, or -1 for all cores", Integral)

_global: dict[str, Any] = {}
_local: ContextVar[dict[str, Any] | None] = ContextVar("ufpm_config", default=None)


def get_config() -> dict[str, Any]:
    """The `backend` and `n_jobs` in force.

    Each comes from `config_context`, else `set_config`, else the environment variable ``UFPM_BACKEND`` or
    ``UFPM_N_JOBS``. The default backend is ``"threads"``. The default `n_jobs` is -1, or ``OMP_NUM_THREADS`` where
    that is set, as joblib and Spark set it for their workers.

    Examples
    --------
    >>> sorted(get_config())
    ['backend', 'n_jobs']
    """
    return {"backend": "threads", "n_jobs": _default_n_jobs()} | _chosen()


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
    outer = _local.get() or {}
    token = _local.set(outer | _checked(backend, n_jobs))
    try:
        yield
    finally:
        _local.reset(token)


def resolve(backend: str | Backend | None, n_jobs: int | None, X: Any = None) -> tuple[Backend, int]:
    """The backend object and `n_jobs` for an estimator's arguments and its data.

    A Spark DataFrame selects Spark unless a backend was chosen, and supplies the session unless that was.
    """
    chosen = _chosen() | _checked(backend, n_jobs)
    on_spark = is_spark_frame(X)
    resolved = get_backend(chosen.get("backend", "spark" if on_spark else "threads"))
    if on_spark and isinstance(resolved, SparkBackend) and resolved.session is None:
        resolved = replace(resolved, session=X.sparkSession)
    return resolved, int(chosen.get("n_jobs", _default_n_jobs()))


def _chosen() -> dict[str, Any]:
    """The settings that the user has made."""
    return _from_environment() | _global | (_local.get() or {})


def _from_environment() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if backend := os.environ.get("UFPM_BACKEND"):
        settings["backend"] = backend
    if text := os.environ.get("UFPM_N_JOBS", "").strip():
        settings["n_jobs"] = int(text) if text.removeprefix("-").isdecimal() else text
        check("UFPM_N_JOBS", settings["n_jobs"], _N_JOBS)
    return settings


def _default_n_jobs() -> int:
    """All cores, unless this process is one of several workers that were each told their share."""
    share = os.environ.get("OMP_NUM_THREADS", "").strip()
    if share.isdecimal() and int(share) > 0:
        return int(share)
    return -1


def _checked(backend: str | Backend | None, n_jobs: int | None) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if backend is not None:
        get_backend(backend)
        settings["backend"] = backend
    if n_jobs is not None:
        check("n_jobs", n_jobs, _N_JOBS)
        settings["n_jobs"] = n_jobs
    return settings
