"""What all the transformers share, such as `set_output`, though their plain output is not a dense array."""

from typing import Self

import sklearn
from sklearn.base import BaseEstimator, TransformerMixin


class ContainerAwareTransformer(TransformerMixin, BaseEstimator):
    """scikit-learn makes data frames only of dense arrays, so a subclass must know when one is wanted."""

    _chosen_container: str | None = None

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container that `transform` returns. A data frame is always dense.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            None leaves it as it is.

        Returns
        -------
        self
        """
        self._chosen_container = transform or self._chosen_container
        return super().set_output(transform=transform)

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        return clone.set_output(transform=self._chosen_container) if self._chosen_container else clone

    @property
    def _container(self) -> str:
        return self._chosen_container or sklearn.get_config()["transform_output"]

    def _check_width(self, n_columns: int) -> None:
        if n_columns != getattr(self, "n_features_in_", n_columns):
            raise ValueError(
                f"X has {n_columns} features, but {type(self).__name__} is expecting {self.n_features_in_} features as "
                "input."
            )

    def _forget(self) -> None:
        """Drop all that a fit has learned, so that a fit that fails leaves nothing of an earlier one."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
