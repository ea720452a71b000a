"""Whether counts are numbers of observations, as a test or an interval needs them to be."""

from ufpm.results.origin import Origin


def is_testable(origin: Origin) -> bool:
    return _obstacle(origin) is None


def check_testable(origin: Origin) -> None:
    if obstacle := _obstacle(origin):
        raise ValueError(f"alpha, p_value and interval {obstacle}")


def _obstacle(origin: Origin) -> str | None:
    """The rest of a sentence that says why not, and what to do."""
    without_weights = "Test on the transactions without weights: mine those, or call recount(X)."
    if not origin.whole_weights:
        return f"count transactions, so they have no meaning under fractional weights. {without_weights}"
    if origin.weighted and not origin.rule_parameters.get("weights_are_rows"):
        return (
            f"count transactions, and a weight such as revenue would pass for many of them. {without_weights} Only "
            "if each weight is the number of times that its row was observed, pass weights_are_rows=True."
        )
    if origin.estimated:
        return "need exact counts, and these come from samples. Pass data= to rules, or mine with recount=True."
    return None
