"""Downloads a model's weights and tokenizer, and prints their directory."""

import json
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

if __name__ == "__main__":
    paths = {name: Path(hf_hub_download(sys.argv[1], name)) for name in FILES}
    if "chat_template" not in json.loads(paths["tokenizer_config.json"].read_bytes()):
        hf_hub_download(sys.argv[1], "chat_template.jinja")
    print(paths["config.json"].parent)
