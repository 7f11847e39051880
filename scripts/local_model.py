#!/usr/bin/env python3
"""Serve SmolLM2 with Ollama on loopback, to try sim2real with no account.

    python scripts/local_model.py                             serves until Ctrl-C
    python scripts/local_model.py -- sim2real run terminal    serves while the command runs

It needs huggingface_hub, and either ollama or micromamba on PATH. Downloads are kept in --dir.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

START_TIMEOUT_SECONDS = 60
CONTEXT_TOKENS = 8192
MODELFILE = '''FROM {weights}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''


def find_ollama(directory: Path) -> str:
    """Return the path of the `ollama` executable, installing it into `directory` if there is none."""
    local_executable = directory / "ollama" / "bin" / "ollama"
    if executable := shutil.which(local_executable) or shutil.which("ollama"):
        return str(executable)
    if not shutil.which("micromamba"):
        sys.exit("Install ollama or micromamba first.")
    print("Installing Ollama from conda-forge", file=sys.stderr)
    install_command = [
        "micromamba",
        "create",
        "-qy",
        "-p",
        str(directory / "ollama"),
        "-c",
        "conda-forge",
        "ollama=*=cpu*",
    ]
    subprocess.run(install_command, check=True, stdout=sys.stderr)
    return str(local_executable)


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def run_server(ollama: str, env: dict[str, str], log_path: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Start `ollama serve`, yield its process once it responds, and terminate it on exit."""
    with log_path.open("wb") as output:
        server = subprocess.Popen([ollama, "serve"], env=env, stdout=output, stderr=output, start_new_session=True)
    try:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while subprocess.run([ollama, "list"], env=env, capture_output=True).returncode:
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"Ollama did not start; see {log_path}")
            time.sleep(0.1)
        yield server
    finally:
        # The group holds the server and the model runners that it started.
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def import_model(ollama: str, env: dict[str, str], directory: Path, size: str) -> str:
    """Download SmolLM2 of `size` and import it into Ollama, unless it is there already. Return its name."""
    name = f"smollm2-{size.lower()}"
    if subprocess.run([ollama, "show", name], env=env, capture_output=True).returncode == 0:
        return name
    if timeout := os.environ.get("HF_HUB_ETAG_TIMEOUT"):
        # httpcore2 passes it to epoll, which overflows past 24 days.
        os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(timeout), 86_400))
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        sys.exit("Install huggingface_hub first: pip install huggingface_hub")
    print(f"Downloading and importing SmolLM2-{size}-Instruct", file=sys.stderr)
    weights = directory / name
    file_patterns = ["model.safetensors", "*config.json", "tokenizer.json", "special_tokens_map.json"]
    snapshot_download(f"HuggingFaceTB/SmolLM2-{size}-Instruct", local_dir=weights, allow_patterns=file_patterns)
    (directory / "Modelfile").write_text(MODELFILE.format(weights=f"./{name}"))
    process = subprocess.run(
        [ollama, "create", name, "-q", "q8_0"], cwd=directory, env=env, capture_output=True, text=True
    )
    if process.returncode:
        sys.exit(f"Ollama could not import the model: {process.stderr[-300:]}")
    shutil.rmtree(weights)
    return name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", choices=["135M", "1.7B"], default="1.7B", help="default: 1.7B, a 3.4 GB download")
    parser.add_argument("--dir", type=Path, default=user_cache_path("sim2real") / "local-model")
    parser.add_argument("command", nargs="*")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    directory = options.dir.resolve()
    directory.mkdir(parents=True, exist_ok=True)
    ollama, address = find_ollama(directory), f"127.0.0.1:{find_free_port()}"
    env = os.environ | {
        "HOME": str(directory),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(directory / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
    }
    with run_server(ollama, env, directory / "ollama.log") as server:
        model = import_model(ollama, env, directory, options.size)
        settings = {"OPENAI_BASE_URL": f"http://{address}/v1", "OPENAI_API_KEY": "none", "SIM2REAL_MODEL": model}
        if options.command:
            return subprocess.run(options.command, env=os.environ | settings).returncode
        print("export " + " ".join(f"{name}={value}" for name, value in settings.items()), flush=True)
        return server.wait()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
