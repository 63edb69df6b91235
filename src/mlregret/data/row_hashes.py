"""A hash of each row's features, by which its copies are found."""

import hashlib
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.arrays import Features, IntVector


def row_hashes(X: Features) -> IntVector:
    """Return a 64-bit hash of each row. Saved models hold them, so they must never change."""
    if sparse.issparse(X):
        rows = sparse.csr_array(X, dtype=float).sorted_indices()
        rows.eliminate_zeros()
        columns = rows.indices.astype(np.int64)
        spans = (slice(start, stop) for start, stop in pairwise(rows.indptr))
        digests = (_digest(columns[span].tobytes() + rows.data[span].tobytes()) for span in spans)
        return np.frombuffer(b"".join(digests), "<u8")
    hashes = np.zeros(len(X), np.uint64)
    for _, cells in pd.DataFrame(X).items():
        if cells.dtype.kind == "O":
            digests = (_digest(text.encode(errors="replace")) for text in cells)
            bits = np.frombuffer(b"".join(digests), "<u8")
        else:
            # NaN has many patterns of bits, and zero has two.
            bits = (cells.astype(float).fillna(np.inf).to_numpy() + 0.0).view(np.uint64)
        hashes = pd.util.hash_array(hashes) + pd.util.hash_array(bits.copy())
    return hashes


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=8).digest()
