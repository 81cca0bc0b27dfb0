"""Export encoders of pictures, sound and text: DINOv2-small, wav2vec2-base and T5-small's."""

from transformers import AutoProcessor, AutoTokenizer

from common import RATE, exported, keep, record_run, speak

PARAGRAPH = (
    "summarize: The ortolan is a small bird of the bunting family. It breeds in the fields and open woods of Europe "
    "and western Asia, where the male sings from the top of a bush or a wire. Each autumn it flies south across the "
    "Mediterranean and the Sahara, mostly by night, and it spends the winter in the highlands of Africa. In spring it "
    "often comes back to the very field where it hatched."
)
SECONDS = 2


def main() -> None:
    """Write dinov2-small, and with the record of a run, wav2vec2-base and t5-small-encoder."""
    revision = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
    with exported("facebook/dinov2-small", revision, "feature-extraction") as folder:
        keep(folder / "model.onnx", "dinov2-small")

    revision = "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
    with exported("facebook/wav2vec2-base-960h", revision, "automatic-speech-recognition") as folder:
        processor = AutoProcessor.from_pretrained(folder)
        model = keep(folder / "model.onnx", "wav2vec2-base")
    sound = speak("The small bird flies south each autumn.")[: SECONDS * RATE]
    logits = record_run(model, processor(sound, sampling_rate=RATE, return_tensors="np"))["logits"]
    print(model, repr(processor.decode(logits[0].argmax(-1))))

    revision = "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"
    with exported("google-t5/t5-small", revision, "text2text-generation") as folder:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        model = keep(folder / "encoder_model.onnx", "t5-small-encoder")
    record_run(model, tokenizer(PARAGRAPH, return_tensors="np"))


if __name__ == "__main__":
    main()
