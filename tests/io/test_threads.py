"""Reading keeps to the number of threads that it is given."""

import threading

import pytest

from ufpm.io import as_transactions, reader


@pytest.mark.parametrize("n_threads", [1, 2])
def test_a_file_is_parsed_on_the_threads_that_are_allowed(tmp_path, monkeypatch, n_threads):
    path = tmp_path / "baskets.dat"
    path.write_text("100 200 300\n" * 400_000)
    parse_chunk = reader.parse_chunk
    used = set()

    def watched(*arguments):
        used.add(threading.current_thread())
        return parse_chunk(*arguments)

    monkeypatch.setattr(reader, "parse_chunk", watched)
    assert len(as_transactions(path, n_threads=n_threads)) == 400_000
    assert 1 <= len(used) <= n_threads
    assert (threading.current_thread() in used) == (n_threads == 1)
