"""Downloads a model's weights and tokenizer, and prints their directory."""

import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

if __name__ == "__main__":
    paths = [Path(hf_hub_download(sys.argv[1], name)) for name in FILES]
    print(paths[0].parent)
