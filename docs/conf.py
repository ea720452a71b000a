import logging
import runpy
import warnings
from pathlib import Path

import ufpm

warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
logging.getLogger("ufpm").setLevel(logging.WARNING)  # the theme has every logger speak at INFO

project = "ufpm"
copyright = "The ufpm maintainers"
release = ufpm.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc", "sphinx_gallery.gen_gallery"]
exclude_patterns = ["_build", "measured/*.md"]
myst_heading_anchors = 3

html_theme = "furo"
html_title = "ufpm"
html_static_path = ["_static"]
html_css_files = ["tables.css"]

autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "abort_on_example_error": True,
    "write_computation_times": False,
    "show_signature": False,
}


def write_example_page(app):
    runpy.run_path(Path(app.confdir, "example_page.py"))["write"](Path(app.outdir, "example-rules.html"))


def setup(app):
    app.connect("builder-inited", write_example_page)
