"""What must exist before anything is measured: `python -m benchmarks.prepare STEP ARGUMENTS`."""

import pickle
import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.contestants import TOOLS, ours, warm_up
from benchmarks.problems import clouds, ledger, topics, write_csv
from benchmarks.real_tables import TABLES
from mlregret.experiment.datasets import fetch_and_read, fetch_files


def benchmark(path: Path, name: str) -> None:
    path.write_bytes(pickle.dumps(fetch_and_read(name)[0]))


def files(_: Path, name: str) -> None:
    fetch_files({"standard_split": name})


def matrices(folder: Path, name: str) -> None:
    """A standard split in files that the peers can read, with rows of unit length."""
    data, start = fetch_and_read(name)
    if hasattr(data.X, "columns"):
        texts = data.X.iloc[:, 0]
        X = TfidfVectorizer().fit(texts[:start]).transform(texts)
    else:
        X = normalize(sparse.csr_matrix(data.X))
    X = sparse.csr_matrix((X.data, *sparse.safely_cast_index_arrays(X)), X.shape)
    X.sort_indices()
    folder.mkdir()
    for part, rows in (("train", slice(start)), ("test", slice(start, None))):
        sparse.save_npz(folder / f"{part}.npz", X[rows])
        np.save(folder / f"{part}.npy", data.Y[rows].astype(np.int8))


def generated(path: Path, *size: str) -> None:
    """Rows, features and labels; and label sets, if their number is fixed."""
    numbers = list(map(int, size))
    data = clouds(*numbers) if len(numbers) == 4 else topics(*numbers)
    if path.suffix == ".pickle":
        path.write_bytes(pickle.dumps(data))
    else:
        write_csv(data, path)


def table(path: Path, name: str) -> None:
    """Store the training and test rows of a real table, or of a ledger such as `ledger_2000`."""
    if name in TABLES:
        data, cut = TABLES[name]()
        split = [data.take(rows) for rows in np.split(np.arange(len(data.Y)), [cut])]
    else:
        split = [ledger(int(name.partition("_")[2]), seed=1), ledger(50_000, seed=2)]
    path.write_bytes(pickle.dumps(split))


def peers(folder: Path) -> None:
    venv.create(folder, with_pip=True)
    pins = Path(__file__).with_name("peers.txt")
    subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "-r", pins], check=True)


def compiled(_: Path) -> None:
    """Fills numba's cache. Many rows take other solvers."""
    for name, tool in TOOLS.items():
        if name.startswith("mlregret"):
            warm_up(tool)
    warm_up(lambda split: ours(["br_svm", "br_linear", "joint"], split), rows=9300)


STEPS: dict[str, Callable[..., None]] = {
    step.__name__: step for step in (benchmark, files, matrices, generated, table, peers, compiled)
}

if __name__ == "__main__":
    STEPS[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
