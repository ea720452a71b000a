"""Results in files: the format of `save` and `load`, and exports for other tools."""
