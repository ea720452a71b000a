"""The conformance suite: a backend is right if it gives the serial backend's answers.

Subclass `BackendConformance` in a test file, give it a ``backend`` fixture, and run pytest::

    class TestMyBackend(BackendConformance):
        @pytest.fixture
        def backend(self):
            return MyBackend()
"""

import gzip
import json
import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.base import clone

from ufpm import (
    FPGrowth,
    Itemsets,
    SubgroupDiscovery,
    TooManyItemsetsError,
    UApriori,
    UFGrowth,
    UFPGrowth,
    config_context,
)
from ufpm.backends import Backend
from ufpm.datasets import make_quest
from ufpm.estimators.stream import StreamMiner

_TOLERANCE = 1e-9


def assert_as_serial(miner: Any, X: Any, backend: Backend | str, local: Any = None, **fit_options: Any) -> Any:
    """Fit a clone on the backend, check it against the serial fit of `local` (by default `X`), and return it."""
    expected = clone(miner).set_params(backend="serial").fit(X if local is None else local, **fit_options)
    fitted = clone(miner).set_params(backend=backend).fit(X, **fit_options)
    np.testing.assert_equal(fitted.n_transactions_, expected.n_transactions_)
    _assert_same(fitted.itemsets_, expected.itemsets_)
    return fitted


def _assert_same(found: Itemsets, right: Itemsets) -> None:
    assert len(right), "the case finds nothing, so it shows nothing"
    np.testing.assert_equal(list(found), list(right))
    for column in ("count", "probability", "std_error"):
        np.testing.assert_allclose(getattr(found, column, 0), getattr(right, column, 0), rtol=_TOLERANCE)


def read_export(folder: Path) -> list[dict[str, Any]]:
    """The rows of a finished folder of Parquet or JSON Lines."""
    assert (folder / "_SUCCESS").exists()
    rows = []
    for part in folder.glob("[!._]*"):
        if part.suffix == ".parquet":
            rows += pq.read_table(part).to_pylist()
        else:
            rows += map(json.loads, part.read_bytes().splitlines())
    return rows


def _data(uncertain: bool, n_transactions: int = 8000) -> Any:
    """By default, enough to be cut into several blocks."""
    return make_quest(n_transactions, avg_length=10, n_items=60, uncertain=uncertain, random_state=0)


def _text(transactions: Any, label: str = "{}") -> list[str]:
    return [" ".join(f"{label.format(item)}:{p!r}" for item, p in basket.items()) + "\n" for basket in transactions]


_MINERS = [
    FPGrowth(min_count=150),
    UFGrowth(min_count=30),
    UApriori(min_count=30, max_len=3),
    UFPGrowth(min_count=30, n_samples=3, random_state=0),
    UFPGrowth(min_count=60, n_samples=0.6, random_state=0),
    UFPGrowth(min_count=30, epsilon=0.001),
]
_OPTIONS: list[dict[str, Any]] = [
    {},
    {"kind": "closed", "min_len": 2},
    {"kind": "maximal"},
    {"top_k": 40, "min_len": 2},
    {"top_k_per_item": 4},
]
_PARTITIONS = ["items", "rows"]
# On a cluster: PFP's shards, partition by rows, and a shipped tree with too small a budget for the driver to finish.
_SHARINGS: list[dict[str, Any]] = [{"n_groups": 3}, {"partition": "rows"}, {"task_budget": 2**19}]


def _cases() -> list[tuple[Any, dict[str, Any], dict[str, Any]]]:
    """Every pair of a miner, options and a way to share work, but not every three: a cluster's fit takes seconds."""
    cases = []
    for row, miner in enumerate(_MINERS):
        for column, options in enumerate(_OPTIONS):
            cases.append((miner, options, _SHARINGS[(row + column) % len(_SHARINGS)]))
    return cases


def _case_id(value: Any) -> str:
    if isinstance(value, dict):
        return "-".join(f"{name}={setting}" for name, setting in value.items()) or "all"
    return value if isinstance(value, str) else type(value).__name__


class BackendConformance:
    """Tests of every estimator and option, of splitting work, of files and of errors, on the ``backend`` fixture."""

    @pytest.mark.parametrize(("miner", "options", "sharing"), _cases(), ids=_case_id)
    def test_estimators(self, backend: Backend, miner: Any, options: dict[str, Any], sharing: dict[str, Any]) -> None:
        miner = clone(miner).set_params(**sharing, **options)
        assert_as_serial(miner, _data(uncertain=not isinstance(miner, FPGrowth)), backend)

    @pytest.mark.parametrize("partition", _PARTITIONS)
    def test_weights_and_chosen_items(self, backend: Backend, partition: str) -> None:
        X = _data(uncertain=True)
        weights = np.random.default_rng(0).random(len(X))
        [first, second, third, *others] = UFGrowth(max_len=1, top_k=10).fit(X).itemsets_.labels.tolist()
        choices = {"any_of": others, "ignore": [first], "exclusive": [[second, third, others[0]]]}
        miner = UFGrowth(min_count=15, partition=partition, **choices)
        assert assert_as_serial(miner, X, backend, sample_weight=weights).report_.partition == partition

    def test_exclusive_classes_are_found(self, backend: Backend) -> None:
        random = np.random.default_rng(0)
        scores = np.hstack([random.dirichlet([1, 1, 1], 50), random.random((50, 2))])
        assert [list(group) for group in assert_as_serial(UFGrowth(0.01), scores, backend).exclusive_] == [[0, 1, 2]]

    def test_a_recount(self, backend: Backend) -> None:
        X = _data(uncertain=True)
        itemsets = UFGrowth(min_count=10, backend="serial").fit(X[:1000]).itemsets_
        with config_context(backend="serial"):
            right = itemsets.recount(X)
        with config_context(backend=backend):
            np.testing.assert_allclose(itemsets.recount(X).count, right.count, rtol=_TOLERANCE)

    def test_counts_by_group(self, backend: Backend, tmp_path: Path) -> None:
        X = _data(uncertain=False)
        (tmp_path / "baskets.txt").write_text("".join(_text(X)))
        by = [np.random.default_rng(0).choice(["east", "west"], len(X)), "size"]
        itemsets = UFGrowth(min_count=300, backend="serial").fit(X).itemsets_
        with config_context(backend="serial"):
            right = itemsets.compare(X, by)
            right_rules = itemsets.rules(0, alpha=0.05, given=by[0], data=X)
        with config_context(backend=backend):
            found = itemsets.compare(tmp_path / "baskets.txt", by)
            found_rules = itemsets.rules(0, alpha=0.05, given=by[0], data=X)
        np.testing.assert_equal(list(found.group), list(right.group))
        np.testing.assert_allclose(found.support, right.support, rtol=_TOLERANCE)
        assert len(right_rules), "the case finds nothing, so it shows nothing"
        np.testing.assert_equal(list(found_rules), list(right_rules))

    def test_subgroups(self, backend: Backend) -> None:
        X = _data(uncertain=True, n_transactions=500)
        is_long = np.diff(X.indptr) > np.diff(X.indptr).mean()
        finder = SubgroupDiscovery(top_k=20, max_len=2, max_overlap=1, alpha=None)
        right = finder.set_params(backend="serial").fit(X, is_long).subgroups_
        found = finder.set_params(backend=backend).fit(X, is_long).subgroups_
        np.testing.assert_equal(found.subgroup, right.subgroup)
        np.testing.assert_allclose(found.quality, right.quality, rtol=_TOLERANCE)
        assert len(found) == 20

    def test_a_stream(self, backend: Backend) -> None:
        X = _data(uncertain=True, n_transactions=3000)
        stream = StreamMiner(UFGrowth(0.01, backend=backend), window=2)
        for first in (0, 1000, 2000):
            stream.partial_fit(X[first : first + 1000])
        _assert_same(stream.itemsets_, UFGrowth(0.01, backend="serial").fit(X[1000:]).itemsets_)

    @pytest.mark.parametrize("options", [{"n_groups": 2}, {"task_budget": 2**19}, {"kind": "closed"}], ids=str)
    def test_export(self, backend: Backend, tmp_path: Path, options: dict[str, Any]) -> None:
        X = _data(uncertain=False)
        right = FPGrowth(min_count=150, backend="serial", **options).fit(X).itemsets_.to_dict()
        assert FPGrowth(min_count=150, backend=backend, **options).export(X, tmp_path / "new") == len(right)
        rows = read_export(tmp_path / "new")
        assert len(rows) == len(right)
        assert {frozenset(row["itemsets"]): row["count"] for row in rows} == right

    @pytest.mark.parametrize(
        "miner",
        [
            UFGrowth(min_count=60, min_probability=0.3),
            UApriori(min_count=60, min_probability=0.9, max_len=2),
            UFPGrowth(min_count=60, recount=True, random_state=0),
            UFGrowth(min_count=60, decimals=1),
        ],
        ids=repr,
    )
    def test_passes_over_the_rows(self, backend: Backend, miner: Any) -> None:
        assert_as_serial(miner, _data(uncertain=True), backend)

    @pytest.mark.parametrize("options", [{"n_groups": 3}, {"kind": "closed"}, {"top_k_per_item": 9}], ids=str)
    def test_children(self, backend: Backend, options: dict[str, Any]) -> None:
        miner = FPGrowth(min_count=5, task_budget=3000, **options)
        report = assert_as_serial(miner, _data(uncertain=False, n_transactions=400), backend).report_
        assert report.n_children > 0
        assert report.n_tasks == report.n_groups + report.n_children
        assert report.n_rounds <= 5

    def test_no_budget_means_no_children(self, backend: Backend) -> None:
        miner = FPGrowth(min_count=5, n_groups=3, task_budget=math.inf)
        report = assert_as_serial(miner, _data(uncertain=False, n_transactions=400), backend).report_
        assert (report.n_rounds, report.n_tasks, report.n_children) == (1, 3, 0)

    def test_labels_of_any_type(self, backend: Backend) -> None:
        token = object()
        assert_as_serial(FPGrowth(min_count=1), [[1, "1", ("size", 4)], [1, token], []], backend)

    @pytest.mark.parametrize("label", ["{}", "crème{}"])
    def test_a_folder(self, backend: Backend, tmp_path: Path, label: str) -> None:
        lines = _text(_data(uncertain=True, n_transactions=3000), label)
        folder = tmp_path / "my baskets"
        folder.mkdir()
        (folder / "_SUCCESS").write_text("not data")
        (folder / "0.txt").touch()
        (folder / "a.txt").write_text("# March\n" + "".join(lines[:2000]), "utf-8-sig", newline="\r\n")
        (folder / "b.txt.gz").write_bytes(gzip.compress(("# April\n\n" + "".join(lines[2000:])).encode()))
        assert_as_serial(UFPGrowth(min_count=30, n_samples=2, random_state=0), folder, backend)

    def test_parquet(self, backend: Backend, tmp_path: Path) -> None:
        entries = [list(basket.items()) for basket in _data(uncertain=True, n_transactions=500)]
        baskets = pa.array(entries, pa.map_(pa.int64(), pa.float64()))
        pq.write_table(pa.table({"id": range(500), "items": baskets}), tmp_path / "b.parquet", row_group_size=100)
        assert_as_serial(UFPGrowth(min_count=9, n_samples=2, random_state=0), tmp_path / "b.parquet", backend)

    def test_a_file_that_only_the_driver_reads(self, backend: Backend, tmp_path: Path) -> None:
        (tmp_path / "wide.txt").write_text("tea\tjam\nnuts\ntea\n", "utf-16")
        assert_as_serial(FPGrowth(min_count=1), tmp_path / "wide.txt", backend)

    def test_a_bad_row_is_located(self, backend: Backend, tmp_path: Path) -> None:
        (tmp_path / "visits.txt").write_text("flu:0.5 ache:1\n\n" * 20_000 + "flu:1.25\n" + "flu:0.5\n" * 9 + "flu:7\n")
        with pytest.raises(ValueError, match=r"visits\.txt, line 40001, 'flu:1\.25'"):
            UFGrowth(backend=backend).fit(tmp_path / "visits.txt")

    def test_too_many_itemsets(self, backend: Backend) -> None:
        with pytest.raises(TooManyItemsetsError, match="max_itemsets"):
            FPGrowth(backend=backend).fit([set(range(300))] * 2)

    def test_nothing_frequent(self, backend: Backend) -> None:
        assert not len(UFGrowth(min_support=0.9, backend=backend).fit([["a"], ["b"]]).itemsets_)

    def test_an_estimator_with_the_backend_pickles(self, backend: Backend) -> None:
        miner = pickle.loads(pickle.dumps(clone(FPGrowth(backend=backend))))
        assert type(miner.backend) is type(backend)
