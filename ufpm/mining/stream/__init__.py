"""The state of a stream: the batches that it holds, and what was found in each."""
