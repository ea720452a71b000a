"""Mining a stream of batches, under the sliding-window, time-fading and landmark models."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted

from ufpm.algorithms.miner import Miner
from ufpm.backends import SerialBackend, ThreadBackend, config
from ufpm.core.alignment import check_order
from ufpm.core.limits import advising_on_memory
from ufpm.core.validation import POSITIVE_FRACTION, check, instance_of, plain, whole
from ufpm.estimators.base import Estimator
from ufpm.io import as_transactions
from ufpm.io.transactions import Transactions
from ufpm.mining.data import fetch
from ufpm.mining.session import Session
from ufpm.mining.stream.summaries import Summaries, Update
from ufpm.mining.stream.window import Window
from ufpm.progress.events import Learned, StageStarted
from ufpm.progress.watch import watch
from ufpm.report import Report
from ufpm.results.itemsets import Itemsets


class _State(NamedTuple):
    """All that a stream has learned. It is replaced in one step, so an update takes effect whole or not at all."""

    estimator: Estimator
    """Fitted to the window."""
    miner: Miner
    """The one for which the window was counted and summarised."""
    window: Window
    summaries: Summaries
    least_count: float = 0
    """The threshold, or under `top_k` alone the lowest count in the result."""
    kth_support: float | None = None

    def for_miner(self, miner: Miner, session: Session) -> "_State":
        """Without what `set_params` has made untrue since the last batch."""
        window = self.window
        summaries = self.summaries
        if miner.rounding != self.miner.rounding:
            window = window.recounted(session, miner.rounding)
        if miner.rounding != self.miner.rounding or miner.max_len != self.miner.max_len:
            summaries = summaries.discarded()
        return self._replace(miner=miner, window=window, summaries=summaries)


class StreamMiner(BaseEstimator):
    """Keep a miner's result exact while batches of transactions arrive.

    After each `partial_fit` it has what `miner` finds in the last `window` batches, or in all, with each batch
    weighted by `decay` to the power of its age. It holds those batches in this process, and so does its pickle.
    `set_params` takes effect at the next batch, for all the batches that are still held.

    Parameters
    ----------
    miner : FPGrowth, UFGrowth, UApriori or UFPGrowth
        It is cloned at each batch. A threshold in counts is for the whole window.
    window : int, optional
        How many batches count. By default all do.
    decay : float, default=1.0
        What a batch's weight is multiplied by when another arrives.

    Attributes
    ----------
    itemsets_ : Itemsets
        The result.
    miner_ : estimator
        The clone, as if it had been fitted to the window. Its `report_` is that of the last update.
    n_batches_ : int
        How many batches are held.

    Examples
    --------
    >>> from ufpm import FPGrowth
    >>> stream = StreamMiner(FPGrowth(min_support=0.6), window=2)
    >>> for batch in [[["tea"]], [["tea", "jam"]], [["jam"]]]:
    ...     print([sorted(itemset) for itemset in stream.partial_fit(batch).itemsets_])
    [['tea']]
    [['tea']]
    [['jam']]
    """

    _state: _State | None = None

    def __init__(self, miner: Estimator, window: int | None = None, decay: float = 1.0) -> None:
        self.miner = miner
        self.window = window
        self.decay = decay

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch. If that fails or is interrupted, the stream is as it was.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            The batch.
        y : None
            Ignored.
        sample_weight : array-like or str, optional
            As in the miner's `fit`.

        Returns
        -------
        self
        """
        self._state = self._updated(self._state, X, sample_weight)
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Start afresh, with `X` as the first batch.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            The batch.
        y : None
            Ignored.
        sample_weight : array-like or str, optional
            As in the miner's `fit`.

        Returns
        -------
        self
        """
        self._state = self._updated(None, X, sample_weight)
        return self

    def transform(self, X: Any) -> Any:
        """The probability that each transaction holds each of the present itemsets.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions or path
            The transactions.

        Returns
        -------
        sparse matrix, ndarray or data frame, as the miner's `transform` gives
        """
        return self.miner_.transform(X)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """`fit`, then `transform`. A generator is read once."""
        check_order(X, sample_weight=sample_weight)
        transactions = as_transactions(X)
        self.fit(transactions, sample_weight=sample_weight)
        has_index = is_pandas_dataframe(X) or is_pandas_series(X)  # which scikit-learn copies to a pandas result
        return self.transform(X if has_index else transactions)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """As the miner's."""
        return self.miner_.get_feature_names_out(input_features)

    def set_output(self, *, transform: str | None = None) -> Self:
        """As the miner's."""
        self.miner = clone(self.miner).set_output(transform=transform)
        if self._state is not None:
            self._state.estimator.set_output(transform=transform)
        return self

    @property
    def miner_(self) -> Estimator:
        return self._fitted_state().estimator

    @property
    def itemsets_(self) -> Itemsets:
        return self.miner_.itemsets_

    @property
    def n_batches_(self) -> int:
        return len(self._fitted_state().window.batches)

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = self.miner.__sklearn_tags__().input_tags
        tags.transformer_tags = TransformerTags()
        return tags

    def _fitted_state(self) -> _State:
        check_is_fitted(self)
        assert self._state is not None
        return self._state

    def _updated(self, state: _State | None, X: Any, sample_weight: Any) -> _State:
        check("miner", self.miner, instance_of(Estimator, "one of ufpm's four miners"))
        check("window", self.window, whole().or_else(None))
        check("decay", self.decay, POSITIVE_FRACTION)
        estimator = clone(self.miner)
        miner = estimator._miner()
        if self.decay < 1 and miner.parameters.get("min_probability") is not None:
            raise ValueError(
                "min_probability is about a whole number of transactions, so it has no meaning once they fade. "
                "Leave it out, or use window in place of decay."
            )
        state = state or _State(estimator, miner, Window(), Summaries.none())

        backend, n_jobs = config.resolve(miner.backend, miner.n_jobs)
        here = backend if isinstance(backend, SerialBackend) else ThreadBackend()
        report = Report()
        with advising_on_memory(), watch(report, miner.verbose) as emit, here.start(n_jobs) as engine:
            emit(StageStarted("read"))
            batch = fetch(X, sample_weight, miner.backend, engine.pool.n_threads)
            emit(StageStarted("count"))
            session = Session(engine, emit)
            window, summaries = self._slid(state.for_miner(miner, session), batch, session)
            data = window.as_data(session, miner.rounding)
            emit(Learned({"n_transactions": data.census.n_rows}))

            plan = estimator._plan(miner, data)
            update = Update(window, summaries, plain(miner.max_len), state.kth_support)
            # Samples depend on a row's place in the window, so what was found in them cannot be kept.
            if plan.partitioning.may_go_by_rows and plan.data.sampler is None:
                plan = replace(plan, find=partial(update.find, search_window=plan.find))
            estimator._fit_plan(plan, report)

        itemsets = estimator.itemsets_
        lowest_count = float(itemsets.count.min()) if miner.top_k and len(itemsets) else 0
        kth_support = lowest_count / data.census.total_weight if len(itemsets) == miner.top_k else None
        return _State(estimator, miner, window, update.summaries, report.threshold or lowest_count, kth_support)

    def _slid(self, state: _State, batch: Transactions, session: Session) -> tuple[Window, Summaries]:
        """The window and its summaries with the new batch, and without what no longer counts."""
        decay = float(plain(self.decay))
        grown = state.window.with_batch(batch, decay, session, state.miner.rounding)
        window = grown
        if self.window is not None:
            window = grown.newest(plain(self.window))
        elif decay < 1:
            window = grown.without_faded(state.least_count * decay)
        summaries = state.summaries.following(window)
        departed = grown.batches[: -len(window.batches)]
        if window.has_stale_heading(departed):
            window, old_positions = window.with_fresh_heading()
            summaries = summaries.with_labels(old_positions)
        return window, summaries
