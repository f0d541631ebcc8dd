"""Writes Llama-architecture models in llama.cpp's file format.

    write_gguf.py random OUT.gguf           one layer of random weights
    write_gguf.py convert DIR OUT.gguf      a SmolLM2 or Granite 4.0 checkpoint, as Q8_0

llama.cpp's own converter needs PyTorch and transformers, over a gigabyte of
packages, to do for these models what NumPy does here. Granite is Llama with
four scale factors and other names.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import gguf
import numpy as np
from numpy.typing import NDArray

Tensor: TypeAlias = NDArray[np.float32]
Config = dict[str, Any]

START, END = "<|im_start|>", "<|im_end|>"
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n"
    "{% endfor %}<|im_start|>assistant\n"
)


@dataclass
class Vocabulary:
    """A byte-level BPE vocabulary, with the template that goes with it."""

    tokens: list[str]
    merges: list[str]
    control: set[str]
    template: str
    splitter: str = "smollm"  # llama.cpp's name for the pre-tokenizer
    start: str = START
    end: str = END
    markup: set[str] = field(default_factory=set)  # whole tokens that replies may show


def is_granite(config: Config) -> bool:
    """Reports whether a model is a Granite 4.0 with neither experts nor Mamba layers."""
    return (
        config.get("model_type") == "granitemoehybrid"
        and config["num_local_experts"] == 0
        and set(config["layer_types"]) == {"attention"}
    )


def start_model(path: str, config: Config, vocabulary: Vocabulary) -> gguf.GGUFWriter:
    """Returns a writer that lacks only the tensors."""
    out = gguf.GGUFWriter(path, "granite" if is_granite(config) else "llama")
    if is_granite(config):
        out.add_attention_scale(config["attention_multiplier"])
        out.add_embedding_scale(config["embedding_multiplier"])
        out.add_residual_scale(config["residual_multiplier"])
        out.add_logit_scale(config["logits_scaling"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    kinds = dict.fromkeys(vocabulary.control, gguf.TokenType.CONTROL)
    kinds |= dict.fromkeys(vocabulary.markup, gguf.TokenType.USER_DEFINED)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(vocabulary.splitter)
    out.add_token_list(vocabulary.tokens)
    out.add_token_types([kinds.get(t, gguf.TokenType.NORMAL) for t in vocabulary.tokens])
    out.add_token_merges(vocabulary.merges)
    out.add_bos_token_id(vocabulary.tokens.index(vocabulary.start))
    out.add_eos_token_id(vocabulary.tokens.index(vocabulary.end))
    out.add_add_bos_token(False)
    out.add_chat_template(vocabulary.template)
    return out


def finish_model(out: gguf.GGUFWriter) -> None:
    """Writes everything that was added to out."""
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def byte_tokens() -> list[str]:
    """Returns GPT-2's printable spelling of each byte, in byte order."""
    printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
    spare = iter(range(256, 512))
    return [chr(b if b in printable else next(spare)) for b in range(256)]


def write_random(path: str) -> None:
    """Writes a model whose token N is byte N, and which says only noise."""
    width, inner = 32, 64
    config = {
        "max_position_embeddings": 32768,
        "hidden_size": width,
        "intermediate_size": inner,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000.0,
    }
    # llama.cpp wants at least one merge.
    tokens = [*byte_tokens(), START, END, "zq"]
    out = start_model(path, config, Vocabulary(tokens, ["z q"], {START, END}, CHATML))
    rng = np.random.default_rng(1)

    def noise(*shape: int) -> Tensor:
        return rng.normal(0, 0.1, shape).astype(np.float32)

    # One dimension is the same for every token, so the output weights on it
    # act as a bias. It keeps unconstrained text ASCII, since the server fails
    # a reply that is not UTF-8, and makes replies end.
    embedding, output = noise(len(tokens), width), noise(len(tokens), width) * np.float32(6)
    embedding[:, 0] = 4
    output[:, 0] = 0
    output[[*range(10), *range(11, 32), *range(127, 257)], 0] = -5
    output[tokens.index(END), 0] = 0.1

    out.add_tensor("token_embd.weight", embedding)
    out.add_tensor("output.weight", output)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        out.add_tensor(f"{name}.weight", np.ones(width, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output"):
        out.add_tensor(f"blk.0.{name}.weight", noise(width, width))
    for name in ("ffn_gate", "ffn_up"):
        out.add_tensor(f"blk.0.{name}.weight", noise(inner, width))
    out.add_tensor("blk.0.ffn_down.weight", noise(width, inner))
    finish_model(out)


def read_safetensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Yields bfloat16 tensors, a type that NumPy lacks, as float32."""
    data = np.memmap(path, np.uint8, "r")
    body = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:body].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{path}: {name} is {entry['dtype']}, and only BF16 is read")
        start, end = entry["data_offsets"]
        halves = data[body + start : body + end].view(np.uint16)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave(tensor: Tensor, heads: int) -> Tensor:
    """Pairs the rotary dimensions, which a checkpoint keeps in two halves."""
    halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
    return halves.swapaxes(1, 2).reshape(tensor.shape)


def as_llama(tensors: Iterator[tuple[str, Tensor]]) -> Iterator[tuple[str, Tensor]]:
    """Gives Granite's feed-forward weights the names and shapes of Llama's."""
    for name, tensor in tensors:
        if "shared_mlp.input_linear" in name:
            gate, up = np.split(tensor, 2)
            yield name.replace("shared_mlp.input_linear", "mlp.gate_proj"), gate
            yield name.replace("shared_mlp.input_linear", "mlp.up_proj"), up
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), tensor


def read_vocabulary(directory: Path, config: Config) -> Vocabulary:
    """Reads a checkpoint's tokenizer files."""
    tokenizer = json.loads((directory / "tokenizer.json").read_bytes())
    settings = json.loads((directory / "tokenizer_config.json").read_bytes())
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    ids |= {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    return Vocabulary(
        tokens=sorted(ids, key=ids.get),
        merges=[m if isinstance(m, str) else " ".join(m) for m in merges],
        control={token["content"] for token in tokenizer["added_tokens"] if token["special"]},
        markup={token["content"] for token in tokenizer["added_tokens"] if not token["special"]},
        template=settings.get("chat_template") or (directory / "chat_template.jinja").read_text(),
        splitter="dbrx" if is_granite(config) else "smollm",
        start=settings["bos_token"],
        end=settings["eos_token"],
    )


def convert(directory: Path, path: str) -> None:
    """Writes the checkpoint in directory with 8-bit weights."""
    config = json.loads((directory / "config.json").read_bytes())
    if config["model_type"] != "llama" and not is_granite(config):
        sys.exit(f"{directory}: only Llama and dense Granite 4.0 models are converted")
    out = start_model(path, config, read_vocabulary(directory, config))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    q8 = gguf.GGMLQuantizationType.Q8_0
    for source, stored in as_llama(read_safetensors(directory / "model.safetensors")):
        tensor = stored
        if source.endswith("q_proj.weight"):
            tensor = interleave(stored, config["num_attention_heads"])
        elif source.endswith("k_proj.weight"):
            tensor = interleave(stored, config["num_key_value_heads"])
        name = names.get_name(source, try_suffixes=(".weight",))
        if name is None:
            sys.exit(f"{directory}: llama.cpp has no name for the tensor {source}")
        if tensor.ndim == 1:
            out.add_tensor(name, tensor)
        else:
            out.add_tensor(name, gguf.quantize(tensor, q8), raw_dtype=q8)
    finish_model(out)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["random", target]:
            write_random(target)
        case ["convert", checkpoint, target]:
            convert(Path(checkpoint), target)
        case _:
            sys.exit(__doc__)
