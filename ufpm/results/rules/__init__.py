"""Association rules: making, measuring and testing them, and recommending by them."""

from ufpm.results.rules.rules import DEFAULT_MEASURE, Rules
from ufpm.results.trust.findings import LEFT, RIGHT, WHOLE

__all__ = ["DEFAULT_MEASURE", "LEFT", "RIGHT", "WHOLE", "Rules"]
