"""Export distilgpt2 with a KV cache, in float32 and with 4-bit weights, and record 32 greedy tokens of each."""

import onnx
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from transformers import AutoTokenizer

from common import exported, keep, record_greedy

PROMPT = "The ortolan is a small bird that lives in the fields of Europe. Each autumn it"


def main() -> None:
    """Write distilgpt2 and distilgpt2-q4."""
    revision = "2290a62682d06624634c1f46a6ad5be0f47f38aa"
    with exported("distilbert/distilgpt2", revision, "text-generation-with-past") as folder:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        full = keep(folder / "model.onnx", "distilgpt2")
        quantizer = MatMulNBitsQuantizer(with_plain_products(onnx.load(full)), block_size=32, is_symmetric=True)
        quantizer.process()
        onnx.save(quantizer.model.model, folder / "model.onnx")
        small = keep(folder / "model.onnx", "distilgpt2-q4")
    for model in full, small:
        print(model, repr(tokenizer.decode(record_greedy(model, tokenizer.encode(PROMPT), {}, 32))))


def with_plain_products(model: onnx.ModelProto) -> onnx.ModelProto:
    """Write each linear layer as a MatMul with weights of its own, because the quantiser leaves all others alone."""
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        if node.op_type == "Gemm":
            product = f"{node.output[0]}_product"
            nodes.append(onnx.helper.make_node("MatMul", node.input[:2], [product], node.name))
            nodes.append(onnx.helper.make_node("Add", [product, node.input[2]], node.output, f"{node.name}_bias"))
        elif node.op_type == "Transpose" and node.input[0] in weights:
            transposed = onnx.numpy_helper.to_array(weights[node.input[0]]).T
            model.graph.initializer.append(onnx.numpy_helper.from_array(transposed, node.output[0]))
        else:
            nodes.append(node)
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    return model


if __name__ == "__main__":
    main()
