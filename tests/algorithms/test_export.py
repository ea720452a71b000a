"""`export` writes what `fit` finds."""

import math
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from engines import Remote
from sklearn.base import clone

from ufpm import FPGrowth, TooManyItemsetsError, UApriori, UFGrowth, UFPGrowth
from ufpm.backends.output import ArrowFolders
from ufpm.core import limits
from ufpm.datasets import make_quest
from ufpm.stages import spell

PRECISE = [[*basket, 99] for basket in make_quest(400, n_items=30, random_state=0)]
UNCERTAIN = make_quest(400, n_items=30, uncertain=True, random_state=0)


def by_itemset(table):
    rows = {frozenset(row.pop("itemsets")): row for row in table.to_pylist()}
    assert len(rows) == table.num_rows
    return rows


@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("threads", {}),
        (Remote(3), {}),
        (Remote(3), {"task_budget": 500}),
        (Remote(3), {"n_groups": 3, "task_budget": 500}),
    ],
    ids=["threads", "remote", "shipped", "shards"],
)
@pytest.mark.parametrize(
    "miner",
    [
        FPGrowth(0.05),
        FPGrowth(0.05, min_len=3, max_len=4, any_of=[3, 4], exclusive=[[3, 99]], max_itemsets=math.inf),
        FPGrowth(0.05, kind="closed"),
        FPGrowth(0.05, partition="rows"),
        FPGrowth(min_count=999),
        UFGrowth(top_k=30),
        UFGrowth(0.02, min_probability=0.5),
        UApriori(0.01),
        UFPGrowth(0.01, n_samples=3, random_state=0),
        UFPGrowth(0.01, epsilon=0.001),
        UFPGrowth(0.01, n_samples=3, random_state=0, partition="rows"),
        UFPGrowth(0.01, n_samples=3, random_state=0, recount=True),
    ],
    ids=repr,
)
def test_the_parts_hold_the_itemsets_of_a_fit(miner, backend, options, tmp_path, monkeypatch):
    monkeypatch.setattr(spell, "THREAD_BUDGET", 2000)
    monkeypatch.setattr(spell, "NODES_PER_PIECE", 200)
    X = PRECISE if isinstance(miner, FPGrowth) else UNCERTAIN
    weights = [1, 2] * 200
    right = clone(miner).fit(X, sample_weight=weights).itemsets_.to_arrow()
    miner = clone(miner).set_params(backend=backend, **({} if miner.partition == "rows" else options))
    assert miner.export(X, tmp_path / "parts", sample_weight=weights) == right.num_rows
    written = pq.read_table(tmp_path / "parts")
    assert written.schema.equals(right.schema) and (tmp_path / "parts" / "_SUCCESS").exists()
    assert by_itemset(written) == {itemset: pytest.approx(row) for itemset, row in by_itemset(right).items()}
    assert not [name for name in vars(miner) if name.endswith("_")]


def test_without_a_limit_it_writes_more_than_a_fit_may_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 1000)
    miner = FPGrowth(max_itemsets=math.inf)
    with pytest.raises(TooManyItemsetsError):
        miner.fit([range(12)])
    assert miner.export([range(12)], tmp_path / "parts") == 2**12 - 1


@pytest.mark.parametrize("backend", ["threads", Remote(12)], ids=["threads", "remote"])
def test_too_many_itemsets_leave_no_folder(backend, tmp_path):
    with pytest.raises(TooManyItemsetsError):
        FPGrowth(max_itemsets=2**12 - 2, backend=backend).export([range(12)], tmp_path / "parts")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{}, {"max_itemsets": math.inf}, {"kind": "closed"}], ids=str)
def test_a_part_that_is_lost_leaves_no_folder(options, tmp_path):
    class LosesParts(Remote):
        def write(self, dataset, *arguments):
            return super().write(dataset[1:], *arguments)

    with pytest.raises(RuntimeError, match="lost or repeated"):
        FPGrowth(backend=LosesParts(), **options).export(PRECISE, tmp_path / "parts")
    assert not list(tmp_path.iterdir())


def test_swapped_arguments_are_named(tmp_path):
    with pytest.raises(ValueError, match="takes the data first") as caught:
        FPGrowth().export(tmp_path / "parts", PRECISE)
    assert len(str(caught.value)) < 300
    (tmp_path / "baskets.txt").write_text("tea jam\n")
    with pytest.raises(FileExistsError, match="takes the data first"):
        FPGrowth().export(tmp_path / "parts", tmp_path / "baskets.txt")


def test_an_existing_folder_is_refused_before_any_work(tmp_path):
    backend = Remote()
    with pytest.raises(FileExistsError):
        FPGrowth(backend=backend).export(PRECISE, tmp_path)
    assert not backend.stages


def test_overwrite_replaces_an_earlier_export_once_the_new_one_is_whole(tmp_path):
    folder = tmp_path / "parts"

    class Fails(Remote):
        def write(self, *arguments):
            super().write(*arguments)
            assert pq.read_table(folder).num_rows == 3
            raise KeyboardInterrupt

    assert FPGrowth().export([["a", "b"]], folder, overwrite=True) == 3
    with pytest.raises(KeyboardInterrupt):
        FPGrowth(backend=Fails()).export([["a"]], folder, overwrite=True)
    assert pq.read_table(folder).num_rows == 3
    (tmp_path / "latest").symlink_to(folder)
    assert FPGrowth().export([["a"]], f"{tmp_path}/latest/", overwrite=True) == pq.read_table(folder).num_rows == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["latest", "parts"]


@pytest.mark.parametrize("scheme", ["", "file:", "file://"])
def test_a_link_goes_on_leading_to_the_export(scheme, tmp_path):
    (tmp_path / "latest").symlink_to(tmp_path / "parts")
    for basket, n_itemsets in [(["a", "b"], 3), (["a"], 1)]:
        FPGrowth().export([basket], f"{scheme}{tmp_path}/latest", overwrite=True)
        assert pq.read_table(tmp_path / "parts").num_rows == n_itemsets
    assert (tmp_path / "latest").is_symlink()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["latest", "parts"]


def test_a_folder_that_appears_after_the_check_is_left_alone(tmp_path, monkeypatch):
    (tmp_path / "theirs.txt").touch()
    monkeypatch.setattr(ArrowFolders, "exists", lambda self, path: False)
    with pytest.raises(FileExistsError):
        FPGrowth().export([["a"]], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["theirs.txt"]


@pytest.mark.parametrize("miner", [UFGrowth(min_probability=0.1), UFPGrowth(random_state=0)], ids=repr)
def test_overwrite_replaces_an_export_with_optional_columns(miner, tmp_path):
    miner.export(UNCERTAIN, tmp_path / "parts")
    assert pq.read_table(tmp_path / "parts").num_columns == 4
    (tmp_path / "parts" / "._SUCCESS.crc").touch()
    assert miner.export([{"a": 1}], tmp_path / "parts", overwrite=True) == 1


@pytest.mark.parametrize(("n_renames", "n_rows"), [(1, 3), (2, 1)])
def test_an_interrupted_overwrite_leaves_one_whole_export(n_renames, n_rows, tmp_path, monkeypatch):
    rename = ArrowFolders.rename
    renamed = []

    def rename_and_stop(self, folder, new_name):
        rename(self, folder, new_name)
        renamed.append(folder)
        if len(renamed) == n_renames:
            raise KeyboardInterrupt

    FPGrowth().export([["a", "b"]], tmp_path / "parts")
    monkeypatch.setattr(ArrowFolders, "rename", rename_and_stop)
    with pytest.raises(KeyboardInterrupt):
        FPGrowth().export([["a"]], tmp_path / "parts", overwrite=True)
    assert pq.read_table(tmp_path / "parts").num_rows == n_rows
    assert [path.name for path in tmp_path.iterdir()] == ["parts"]


def test_an_overwrite_that_stops_between_two_files_keeps_the_new_export(tmp_path, monkeypatch):
    def move_one_file(self, folder, new_name):  # as on an object store
        Path(new_name).mkdir()
        Path(folder, "part-00000.parquet").rename(Path(new_name, "part-00000.parquet"))
        raise OSError("The store is down.")

    FPGrowth().export([["a", "b"]], tmp_path / "parts")
    monkeypatch.setattr(ArrowFolders, "rename", move_one_file)
    with pytest.raises(OSError, match="is down"):
        FPGrowth().export([["a"]], tmp_path / "parts", overwrite=True)
    assert sorted(pq.read_table(part).num_rows for part in tmp_path.glob("*/part-*")) == [1, 3]


def test_a_path_through_a_link_and_up_leads_where_it_does_for_readers(tmp_path):
    (tmp_path / "disk" / "inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "disk" / "inner")
    FPGrowth().export([["a"]], f"{tmp_path}/link/../parts")
    assert (tmp_path / "disk" / "parts" / "_SUCCESS").exists()


@pytest.mark.parametrize(
    "case",
    [
        "a file",
        "empty",
        "unfinished",
        "notes.txt",
        "part-of-the-report.txt",
        "part-00000.parquet.txt",
        ".report.crc",
        "a folder named like a part",
        "another job's output",
        "another job's text, which starts with a blank line",
        "a part added",
        "a column added",
    ],
)
def test_overwrite_replaces_nothing_else(case, tmp_path):
    folder = tmp_path / "parts"
    match case:
        case "a file":
            folder.write_text("tea jam")
        case "empty":
            folder.mkdir()
        case _:
            FPGrowth().export([["a"]], folder)
    match case:
        case "unfinished":
            (folder / "_SUCCESS").unlink()
        case "notes.txt" | "part-of-the-report.txt" | "part-00000.parquet.txt" | ".report.crc":
            (folder / case).write_text("mine")
        case "a folder named like a part":
            (folder / "part-20260").mkdir()
        case "another job's text, which starts with a blank line":
            (folder / "part-00000.parquet").unlink()
            (folder / "part-00000").write_text("\ntea jam\n")
        case "a part added":
            pq.write_table(pa.table({"items": [["tea"]]}), folder / "part-00001.parquet")
        case "a column added":
            pq.write_table(pq.read_table(folder).append_column("margin", [[2.5]]), folder / "part-00000.parquet")
        case "another job's output":
            pq.write_table(pa.table({"items": [["tea"]]}), folder / "part-00000.parquet")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(FileExistsError, match="other than a finished export"):
        FPGrowth().export([["a"]], folder, overwrite=True)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=str)
def test_a_signal_leaves_no_folder(stop, tmp_path):
    program = f"""if True:
        import math, pathlib, signal, threading, time, ufpm
        def stop_once_writing():
            while not list(pathlib.Path().glob("parts/*/*")):
                time.sleep(0.01)
            signal.pthread_kill(threading.main_thread().ident, {stop.value})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=stop_once_writing, daemon=True).start()
        ufpm.FPGrowth(max_itemsets=math.inf).export([range(40)], "parts")
    """
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == -stop and not list(tmp_path.iterdir())
