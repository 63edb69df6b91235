"""One encoder on ONNX Runtime and on PyTorch: `python -m benchmarks.encoder_libraries`.

It needs both extras. Each starts in a new process, and encodes the texts of hotels on one thread.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from sklearn.preprocessing import normalize

from benchmarks.hotels import read_hotels
from mlregret.core.arrays import FloatMatrix
from mlregret.learners.joint.members.encoders.opening import open_encoder, open_encoder_to_train

_OPENINGS = {
    "ONNX Runtime": (open_encoder, "Xenova/all-MiniLM-L6-v2"),
    "PyTorch": (open_encoder_to_train, "sentence-transformers/all-MiniLM-L6-v2"),
}


def _timed_vectors(library: str, texts: list[str]) -> FloatMatrix:
    opening, name = _OPENINGS[library]
    started = time.process_time()
    encoder = opening(name)
    loaded = time.process_time()
    vectors = encoder.encode(texts)
    print(
        f"{library}: {loaded - started:.1f} CPU s to import and load, "
        f"and {time.process_time() - loaded:.1f} for {len(texts):,} texts",
        flush=True,
    )
    return normalize(vectors)


if __name__ == "__main__":
    texts = list(read_hotels()[0])
    texts.append(" ".join(texts[:100]))  # longer than the encoder reads
    results = []
    for library in _OPENINGS:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            results.append(process.submit(_timed_vectors, library, texts).result())
    print(f"least cosine: {(results[0] * results[1]).sum(axis=1).min():.6f}")
