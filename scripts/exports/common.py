"""What the export scripts share: where files go, synthesised speech, and records of runs on onnxruntime."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download, snapshot_download
from numpy.typing import NDArray
from optimum.exporters.onnx import main_export
from piper import PiperVoice, SynthesisConfig

Tensors = dict[str, NDArray[Any]]

EXPORTS = Path(os.environ.get("ORTOLAN_CACHE", Path(__file__).parents[2] / ".cache")) / "exports"
RATE = 16000


@contextmanager
def exported(repository: str, revision: str, task: str) -> Iterator[Path]:
    """Export a model with Optimum, into a folder that lasts for the block."""
    source = snapshot_download(repository, revision=revision, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    with TemporaryDirectory() as folder:
        main_export(source, folder, task=task, do_validation=False)
        yield Path(folder)


def keep(model: Path, name: str) -> Path:
    """Move a model to its place among the exports, and return its new path."""
    (EXPORTS / name).mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(model, EXPORTS / name / "model.onnx"))


def speak(text: str) -> NDArray[np.float32]:
    """Synthesise speech without noise, at RATE samples a second."""
    name, revision = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "787e2bde51f316fdd6727dbe37b765f37c766413"
    model, config = (
        hf_hub_download("rhasspy/piper-voices", path, revision=revision) for path in (name, f"{name}.json")
    )
    voice = PiperVoice.load(model, config)
    chunks = voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    positions = np.arange(0, len(samples), voice.config.sample_rate / RATE)
    return np.asarray(np.interp(positions, np.arange(len(samples)), samples), np.float32)


def record_run(model: Path, inputs: Tensors) -> Tensors:
    """Run a model, and write its inputs and outputs beside it in ONNX's backend-test layout."""
    session = onnxruntime.InferenceSession(model)
    inputs = {info.name: inputs[info.name] for info in session.get_inputs()}
    outputs = dict(zip([info.name for info in session.get_outputs()], session.run(None, inputs), strict=True))
    data = model.with_name("test_data_set_0")
    data.mkdir(exist_ok=True)
    for kind, tensors in ("input", inputs), ("output", outputs):
        for index, (name, value) in enumerate(tensors.items()):
            onnx.save_tensor(onnx.numpy_helper.from_array(value, name), data / f"{kind}_{index}.pb")
    return outputs


def record_greedy(model: Path, prompt: list[int], context: Tensors, limit: int, end: int | None = None) -> list[int]:
    """Decode up to limit tokens, or through end, and write them with the prompt to greedy.json beside the model."""
    session = onnxruntime.InferenceSession(model)
    names = [output.name for output in session.get_outputs()]
    inputs = {info.name: info.shape for info in session.get_inputs()}
    past: Tensors = {
        name: np.zeros((1, shape[1], 0, shape[3]), np.float32)
        for name, shape in inputs.items()
        if name.startswith("past_key_values.")
    }
    tokens: list[int] = []
    while len(tokens) < limit and end not in tokens:
        fresh, total = tokens[-1:] or prompt, len(prompt) + len(tokens)
        positions = np.arange(total - len(fresh), total, dtype=np.int64)
        offered: Tensors = {
            "input_ids": np.array([fresh], np.int64),
            "attention_mask": np.ones((1, total), np.int64),
            "position_ids": positions[None],
            "cache_position": positions,
            "use_cache_branch": np.array([bool(tokens)]),
            **context,
            **past,
        }
        outputs = dict(zip(names, session.run(names, {name: offered[name] for name in inputs}), strict=True))
        for name in past:
            # Only the first step computes the keys and values of the encoder's output.
            if not (tokens and ".encoder." in name):
                past[name] = outputs[name.replace("past_key_values", "present")]
        tokens.append(int(outputs["logits"][0, -1].argmax()))
    model.with_name("greedy.json").write_text(json.dumps({"prompt": prompt, "tokens": tokens}))
    return tokens
