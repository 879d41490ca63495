"""SmolLM2 from its publisher's safetensors, rewritten as the GGUF file that llama.cpp loads."""

import json
import os
from pathlib import Path

import numpy as np

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def gguf_of(model):
    """Downloads and converts once; the file stays in the hub's folder for derived assets."""
    from huggingface_hub import cached_assets_path, hf_hub_download

    target = cached_assets_path("bardo", "gguf") / f"{model.rpartition('/')[2]}-Q8_0.gguf"
    if not target.exists():
        *_, weights = (hf_hub_download(model, name) for name in FILES)
        partial = target.with_suffix(f".{os.getpid()}")
        _convert(Path(weights).parent, partial)
        partial.replace(target)
    return target


def _convert(folder, target):
    import gguf

    config, tokenizer, chat = (json.loads((folder / name).read_text()) for name in FILES[:3])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens, special = (
        sorted(vocabulary, key=vocabulary.get),
        {one["content"] for one in tokenizer["added_tokens"]},
    )
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if one in special else "NORMAL"] for one in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in _tensors(folder / FILES[3]):
        if count := heads.get(name.split(".")[-2]):
            # The publisher rotates each head's two halves; llama.cpp rotates neighbouring rows.
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(path):
    """Read by hand: the safetensors library gives bfloat16 only to PyTorch and its like."""
    raw = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"
            halves = np.asarray(raw[start:][slice(*entry["data_offsets"])]).view(np.uint16)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
