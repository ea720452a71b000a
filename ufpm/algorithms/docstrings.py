"""The parts of their docstrings that the four estimators share."""

PARAMETERS = """min_support : float, optional
        The least support, a fraction in (0, 1]. It is 0.1 when none of this, `min_count` and `top_k` is given.
    min_count : float, optional
        The least count, in place of `min_support`. It may be fractional.
    min_len : int, default=1
        The fewest items of an itemset.
    max_len : int, optional
        The most items of an itemset. It prunes the search.
    kind : {"all", "closed", "maximal"}, default="all"
        Closed itemsets have no superset of the same count; maximal ones have no frequent superset.
    top_k : int, optional
        Keep the k highest counts. With ``kind="all"`` it needs no threshold.
    top_k_per_item : int, optional
        Keep, for each frequent item, the k highest counts among the itemsets that hold it.
    any_of : list of labels, optional
        Keep only itemsets that hold at least one of these. It prunes the search.
    ignore : list of labels, optional
        Leave these out of every transaction.
    exclusive : "auto" or list of lists of labels, default="auto"
        Groups of which a transaction has at most one label, such as one classifier's classes. No itemset holds two of
        a group. "auto" takes each run of neighbouring columns whose probabilities vary and add up to 1, within 0.001,
        in every one of at least 20 transactions. ``[]`` means none.
    max_itemsets : int, default=50_000_000
        Past it, `fit` raises `TooManyItemsetsError`. It never truncates.
    backend : str or backend, optional
        ``"serial"``, ``"threads"``, ``"spark"``, ``"hadoop"`` or a backend object; by default from `get_config`.
    n_jobs : int, optional
        Threads, with -1 for all cores; by default from `get_config`.
    partition : {"auto", "items", "rows"}, default="auto"
        How the search is shared out. It never changes the answer. "rows" mines each block of rows where it lies, and
        gives way to "items" where that cannot work. "auto" takes the cheaper.
    n_groups : int, optional
        Item groups, so independent trees; by default chosen from the backend and the data. It implies "items".
    task_budget : float, optional
        Roughly how many items a growth task visits before it hands back children. ``math.inf`` is plain PFP.
        It implies "items".
    sparse_output : bool, default=True
        Whether `transform` returns a sparse matrix.
    verbose : bool, optional
        Whether to show a progress bar. By default, on a terminal or in a notebook once a fit has taken two seconds."""

ATTRIBUTES = """itemsets_ : Itemsets
        The result.
    exclusive_ : list of lists of labels
        The exclusive groups that were in force.
    n_transactions_ : int
        The number of transactions, empty ones included.
    report_ : Report
        How the fit ran, and the time of each stage and task.
    n_features_in_ : int
        The number of columns, if the data was a matrix or a table.
    feature_names_in_ : ndarray of str
        Their names, if all are strings."""

MIN_PROBABILITY = """min_probability : float, optional
        Keep an itemset when the probability that it occurs in at least the threshold's number of transactions,
        rounded up, reaches this."""

SHARED = {"{parameters}": PARAMETERS, "{min_probability}": MIN_PROBABILITY, "{attributes}": ATTRIBUTES}
