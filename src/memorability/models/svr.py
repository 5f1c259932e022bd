"""scikit-learn's RBF support vector regression, with the kernel computed by matrix products."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

# A kernel matrix of this many rows takes 400 MB. Past it, libsvm computes rows as it needs them.
MOST_PRECOMPUTED_ROWS = 7000


class RbfSvr(RegressorMixin, BaseEstimator):
    """Equal to `SVR(C=C, epsilon=epsilon)`."""

    def __init__(self, C: float = 1.0, epsilon: float = 0.1) -> None:
        self.C = C
        self.epsilon = epsilon

    def fit(self, X: NDArray, y: NDArray) -> Self:
        X = np.asarray(X, float)
        self.gamma_ = 1 / (X.shape[1] * X.var()) if X.var() else 1.0
        svr = SVR(C=self.C, epsilon=self.epsilon, gamma=self.gamma_, cache_size=1200)
        if len(X) <= MOST_PRECOMPUTED_ROWS:
            svr.set_params(kernel="precomputed").fit(rbf_kernel(X, gamma=self.gamma_), y)
        else:
            svr.fit(X, y)
        self.support_vectors_ = X[svr.support_]
        self.dual_coef_ = svr.dual_coef_[0]
        self.intercept_ = float(svr.intercept_[0])
        return self

    def predict(self, X: NDArray) -> NDArray:
        if not len(self.support_vectors_):
            return np.full(len(X), self.intercept_)
        kernel = rbf_kernel(np.asarray(X, float), self.support_vectors_, gamma=self.gamma_)
        return kernel @ self.dual_coef_ + self.intercept_


def build(*, C: float, epsilon: float) -> RbfSvr:
    return RbfSvr(C, epsilon)
