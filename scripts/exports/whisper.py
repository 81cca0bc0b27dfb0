"""Export whisper-tiny's encoder and its merged decoder, and record the transcript of synthesised speech."""

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice, SynthesisConfig
from transformers import WhisperProcessor

from common import exported, keep, record_greedy

SENTENCE = "The small bird flies south each autumn, and it comes back to the same field in the spring."
RATE = 16000


def speak(text: str) -> NDArray[np.float32]:
    """Synthesise speech without noise, at Whisper's sampling rate."""
    name, revision = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "787e2bde51f316fdd6727dbe37b765f37c766413"
    model, config = (
        hf_hub_download("rhasspy/piper-voices", path, revision=revision) for path in (name, f"{name}.json")
    )
    voice = PiperVoice.load(model, config)
    chunks = voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    positions = np.arange(0, len(samples), voice.config.sample_rate / RATE)
    return np.asarray(np.interp(positions, np.arange(len(samples)), samples), np.float32)


def main() -> None:
    """Write whisper-tiny-encoder, with its input and output in ONNX's backend-test layout, and whisper-tiny-decoder."""
    revision = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
    with exported("openai/whisper-tiny", revision, "automatic-speech-recognition-with-past") as folder:
        processor = WhisperProcessor.from_pretrained(folder)
        encoder = keep(folder / "encoder_model.onnx", "whisper-tiny-encoder")
        decoder = keep(folder / "decoder_model_merged.onnx", "whisper-tiny-decoder")
    features = processor(speak(SENTENCE), sampling_rate=RATE, return_tensors="np").input_features
    (states,) = onnxruntime.InferenceSession(encoder).run(None, {"input_features": features})
    data = encoder.with_name("test_data_set_0")
    data.mkdir(exist_ok=True)
    onnx.save_tensor(onnx.numpy_helper.from_array(features, "input_features"), data / "input_0.pb")
    onnx.save_tensor(onnx.numpy_helper.from_array(states, "last_hidden_state"), data / "output_0.pb")
    tokenizer = processor.tokenizer
    prompt = tokenizer.convert_tokens_to_ids(["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"])
    tokens = record_greedy(decoder, prompt, {"encoder_hidden_states": states}, 64, tokenizer.eos_token_id)
    print(decoder, repr(tokenizer.decode(tokens)))


if __name__ == "__main__":
    main()
