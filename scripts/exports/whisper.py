"""Export whisper-tiny's encoder and its merged decoder, and record the transcript of synthesised speech."""

from transformers import WhisperProcessor

from common import RATE, exported, keep, record_greedy, record_run, speak

SENTENCE = "The small bird flies south each autumn, and it comes back to the same field in the spring."


def main() -> None:
    """Write whisper-tiny-encoder, with its input and output in ONNX's backend-test layout, and whisper-tiny-decoder."""
    revision = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
    with exported("openai/whisper-tiny", revision, "automatic-speech-recognition-with-past") as folder:
        processor = WhisperProcessor.from_pretrained(folder)
        encoder = keep(folder / "encoder_model.onnx", "whisper-tiny-encoder")
        decoder = keep(folder / "decoder_model_merged.onnx", "whisper-tiny-decoder")
    features = processor(speak(SENTENCE), sampling_rate=RATE, return_tensors="np").input_features
    (states,) = record_run(encoder, {"input_features": features}).values()
    tokenizer = processor.tokenizer
    prompt = tokenizer.convert_tokens_to_ids(["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"])
    tokens = record_greedy(decoder, prompt, {"encoder_hidden_states": states}, 64, tokenizer.eos_token_id)
    print(decoder, repr(tokenizer.decode(tokens)))


if __name__ == "__main__":
    main()
