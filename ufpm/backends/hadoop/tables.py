"""Files by URL that need options to be read, for the command line."""

from typing import Any

from ufpm.backends.clusters import HadoopBackend
from ufpm.backends.hadoop.engine import HadoopEngine
from ufpm.io.files.sources import InputFile
from ufpm.io.options import Options
from ufpm.io.reader import read_files
from ufpm.io.transactions import Transactions


def read_url(backend: HadoopBackend, url: str, **keywords: Any) -> Transactions:
    """`read_transactions` on the driver, as for a local file. Mappers can read only a basket on each line."""
    options = Options(**keywords)
    with backend.start(n_jobs=1) as engine:
        assert isinstance(engine, HadoopEngine)
        cluster = engine.cluster_files(url)
        sources = [InputFile(file, cluster.content(file)) for file in cluster.data_files(url)]
    return read_files(sources, url, options)[0]
