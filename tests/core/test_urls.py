import pytest

from ufpm.core.urls import full_url, is_url, local_path


@pytest.mark.parametrize(
    ("url", "full"),
    [("file:/x", "file:///x"), ("hdfs:/x:y", "hdfs:///x:y"), ("hdfs:///x", "hdfs:///x"), ("s3a://b/x", "s3a://b/x")],
)
def test_a_url_may_have_one_slash(url, full):
    assert is_url(url)
    assert full_url(url) == full


@pytest.mark.parametrize("path", ["C:/sales", "sales:may.csv", "./file:/x", "/data/http://x", "-"])
def test_local_paths(path):
    assert not is_url(path)
    assert full_url(path) == local_path(path) == path


@pytest.mark.parametrize(
    ("url", "path"), [("file:/x", "/x"), ("file:///a%20b", "/a b"), ("file://host/x", None), ("hdfs:///x", None)]
)
def test_only_a_file_url_is_local(url, path):
    assert local_path(url) == path
