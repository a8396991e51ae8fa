"""Finds or makes the GGUF file for a model, and prints its path.

llama.cpp's own converter needs PyTorch. This one knows only the SmolLM family, and needs NumPy.
"""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

WANTED = ["config.json", "tokenizer*.json", "chat_template.jinja", "model*.safetensors"]
QUANTIZED = gguf.GGMLQuantizationType.Q8_0


def locate(model: str, cache: Path) -> Path:
    """`model` is a GGUF file, a folder of safetensors, or a name on the Hugging Face hub."""
    if Path(model).is_file():
        return Path(model).resolve()
    if Path(model).is_dir():
        folder = Path(model).resolve()
    elif model.startswith(("/", ".")) or model.endswith(".gguf"):
        sys.exit(f"There is no file or folder {model}.")
    else:
        folder = Path(snapshot_download(model, allow_patterns=WANTED))
    shards = sorted(folder.glob("*.safetensors"))
    if not shards:
        sys.exit(f"{folder} has no safetensors. For a GGUF model, name the file itself.")
    sources = [(str(one), one.stat().st_mtime_ns) for one in [*shards, Path(__file__)]]
    converted = cache / f"{hashlib.sha256(repr(sources).encode()).hexdigest()[:16]}.gguf"
    if not converted.exists():
        cache.mkdir(parents=True, exist_ok=True)
        _convert(folder, shards, converted.with_suffix(".part"))
        converted.with_suffix(".part").rename(converted)
    return converted


def _convert(folder: Path, shards: list[Path], output: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    splitter = json.loads((folder / "tokenizer.json").read_text())["pre_tokenizer"] or {}
    steps = [step["type"] for step in splitter.get("pretokenizers", [])]
    is_plain_llama = config["model_type"] == "llama" and not config.get("rope_scaling")
    if not is_plain_llama or steps != ["Digits", "ByteLevel"]:
        sys.exit(
            f"{folder} is not built like SmolLM. Convert it with llama.cpp's "
            "convert_hf_to_gguf.py, and name the GGUF file."
        )
    writer = gguf.GGUFWriter(output, "llama")
    _add_shape(writer, config)
    _add_vocabulary(writer, folder, config["vocab_size"])
    for shard in shards:
        _add_tensors(writer, shard, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    texts = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    texts |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    control, normal = gguf.TokenType.CONTROL, gguf.TokenType.NORMAL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([texts[number] for number in range(size)])
    writer.add_token_types([control if number in special else normal for number in range(size)])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def _add_tensors(writer: gguf.GGUFWriter, shard: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for source, stored in load_file(shard).items():
        name = names.get_name(source, try_suffixes=[".weight"])
        if name is None:
            sys.exit(f"GGUF has no name for the tensor {source}.")
        values = stored.astype(np.float32)
        if heads := rotated.get(source.split(".")[-2]):
            # The hub pairs row i of a head with row i + half; llama.cpp pairs neighbours.
            halves = values.reshape(heads, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        if values.ndim == 1:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quantize(values, QUANTIZED), raw_dtype=QUANTIZED)


if __name__ == "__main__":
    print(locate(sys.argv[1], Path(sys.argv[2])))
