"""The driver's side of a fit: it decides which stages to run, and puts their output together."""
