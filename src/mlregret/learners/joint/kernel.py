"""Kernel ridge regression, exact within cells of nearby rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from mlregret.learners.joint.products import product, rows_of

EXACT = 5000
CELL = 2500
PENALTY = 0.1
RBF = 0.0
WIDTH = 1.0


class KernelRidge:
    def fit(self, X, targets, weights, groups, each: Callable) -> np.ndarray:
        """Returns each row's outputs from a fit without its group."""
        rows = X.shape[0]
        self.splits = []
        cells = self._divide(X, np.arange(rows), 1 if rows <= EXACT else -(-rows // CELL))
        held_out = np.empty(targets.shape, np.float32)

        def fit_cell(part):
            cell = _Cell()
            held_out[part] = cell.fit(X[part], targets[part].toarray(), weights[part], groups[part])
            return cell

        self.cells = each(fit_cell, cells)
        return held_out

    def _divide(self, X, rows, cells, first=0):
        if cells == 1:
            return [rows]
        part, mean = X[rows], X[rows].mean(axis=0)
        direction = np.random.default_rng(0).standard_normal(X.shape[1])
        for _ in range(8):
            along = part @ direction - mean @ direction
            direction = part.T @ along
            direction /= np.linalg.norm(direction) or 1
        along = part @ direction
        order, left = np.argsort(along, kind="stable"), cells // 2
        cut = len(rows) * left // cells
        self.splits.append((first, first + left, direction, float(along[order[cut]])))
        return self._divide(X, rows[order[:cut]], left, first) + self._divide(
            X, rows[order[cut:]], cells - left, first + left
        )

    def outputs(self, X):
        home = np.zeros(X.shape[0], int)
        for source, target, direction, cut in self.splits:
            rows = np.flatnonzero(home == source)
            home[rows[X[rows] @ direction >= cut]] = target
        out = np.empty((X.shape[0], len(self.cells[0].mean)), np.float32)
        for number in np.unique(home):
            out[home == number] = self.cells[number].outputs(X[home == number])
        return out


class _Cell:
    def fit(self, X, targets, weights, groups):
        self.centres = X
        self.spread = max(2 * float(_squares(X).mean() - np.square(X.mean(axis=0)).sum()), 1e-3)
        self.mean = np.average(targets, axis=0, weights=weights).astype(np.float32)
        gram = self._kernel(X)
        gram.flat[:: len(gram) + 1] = 1 + PENALTY / weights
        root, info = lapack.spotrf(gram.T, lower=True, overwrite_a=True)
        assert not info
        root, _ = lapack.strtri(root, lower=True, overwrite_c=True)
        self.coefficients = root.T @ (root @ (targets - self.mean))
        errors = self.coefficients / np.einsum("ij,ij->j", root, root)[:, None]
        names, sizes = np.unique(groups, return_counts=True)
        for name in names[sizes > 1]:
            rows = np.flatnonzero(groups == name)
            block = root[:, rows]
            errors[rows] = np.linalg.solve(block.T @ block, self.coefficients[rows])
        return targets - errors

    def outputs(self, X):
        return product(rows_of(self._kernel(X)), self.coefficients) + self.mean

    def _kernel(self, X):
        centres = self.centres.T
        values = product(
            X, centres.toarray() if centres.nnz > 0.15 * np.prod(centres.shape) else centres
        )
        values *= -2
        values += _squares(X)[:, None]
        values += _squares(self.centres)
        np.maximum(values, 0, out=values)
        values *= WIDTH**2 / self.spread
        if RBF:
            return RBF * np.exp(-values) + (1 - RBF) * np.exp(-np.sqrt(values))
        np.sqrt(values, out=values)
        return np.exp(np.negative(values, out=values), out=values)


def _squares(X):
    return X.power(2) @ np.ones(X.shape[1], np.float32)
