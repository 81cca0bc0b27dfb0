# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "numpy==2.4.6",
#     "onnx==1.24.0",
#     "onnxruntime==1.32.0",
#     "scikit-learn==1.9.1",
#     "skl2onnx==1.20.0",
# ]
# ///
"""Train a random forest on scikit-learn's digits, and export it with held-out rows and onnxruntime's outputs."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper
from skl2onnx import to_onnx
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

EXPORTS = Path(os.environ.get("ORTOLAN_CACHE", Path(__file__).parents[2] / ".cache")) / "exports"


def encode(value: NDArray[Any] | list[dict[int, float]]) -> bytes:
    """Serialise a tensor, or a sequence of maps."""
    if isinstance(value, list):
        maps = [{label: np.array(score, np.float32) for label, score in row.items()} for row in value]
        return bytes(numpy_helper.from_list(maps).SerializeToString())
    return bytes(numpy_helper.from_array(value).SerializeToString())


def write_case(name: str, model: onnx.ModelProto, rows: NDArray[np.float32]) -> None:
    """Write a case in ONNX's backend-test layout."""
    data = EXPORTS / name / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    onnx.save(model, data.parent / "model.onnx")
    options = onnxruntime.SessionOptions()
    # Threads add the trees up in another order, and the rounding then breaks ties between classes differently.
    options.intra_op_num_threads = 1
    outputs = onnxruntime.InferenceSession(data.parent / "model.onnx", options).run(None, {"X": rows})
    (data / "input_0.pb").write_bytes(encode(rows))
    for index, output in enumerate(outputs):
        (data / f"output_{index}.pb").write_bytes(encode(output))


def main() -> None:
    """Write forest, as skl2onnx exports it, and forest-tensors, without the ZipMap that the peer cannot return."""
    pixels, digits = load_digits(return_X_y=True)
    seen, unseen, labels, _ = train_test_split(pixels.astype(np.float32), digits, test_size=500, random_state=0)
    forest = RandomForestClassifier(random_state=0).fit(seen, labels)
    for name, zipmap in ("forest", True), ("forest-tensors", False):
        write_case(name, to_onnx(forest, seen[:1], options={"zipmap": zipmap}), unseen)


if __name__ == "__main__":
    main()
