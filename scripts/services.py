"""Run a command beside a real Ollama, llama.cpp and PostgreSQL: python scripts/services.py COMMAND

The command finds them in WIRELOOM_TEST_OLLAMA, WIRELOOM_TEST_LLAMA_CPP and WIRELOOM_TEST_POSTGRES.
They listen on loopback, and stop when it ends. Ollama holds one model at a time: `small-a` or
`small-b` for chat, or `minilm` for embeddings.
The first use installs them from conda-forge, which takes micromamba, mamba or conda, into
WIRELOOM_TEST_CACHE (by default wireloom-tests in your cache folder), where their logs stay
if something fails.
"""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock
import httpx
import huggingface_hub
import ollama
import platformdirs
import psycopg

CACHE = Path(
    os.environ.get("WIRELOOM_TEST_CACHE") or platformdirs.user_cache_path("wireloom-tests")
).absolute()
STORE = CACHE / "models"
LOGS = CACHE / "logs" / str(os.getpid())
WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENIZER = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
CHAT_FILES = (*TOKENIZER, "generation_config.json", "model.safetensors")
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
EMBEDDER_FILES = (*TOKENIZER, "modules.json", "1_Pooling/config.json", "model.safetensors")
BUILD = "=cpu*" if sys.platform == "linux" else ""
HTTP = "http://127.0.0.1:{}"
CHAT_ML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)
# Two quantisations are two files, so going from one to the other is a real load.
MODELS = {"small-a": "q8_0", "small-b": "q4_K_M"}


class Unavailable(Exception):
    pass


def program(package: str, version: str, name: str, cache: Path = CACHE) -> Path:
    prefix = cache / package
    if not (prefix / "bin" / name).exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if not conda:
            raise Unavailable("installing it takes micromamba, mamba or conda")
        print(f"Installing {package} into {prefix}", file=sys.stderr)
        channel = ["--override-channels", "-c", "conda-forge"]
        wanted = f"{package}={version}"
        subprocess.run([conda, "create", "-qy", "-p", prefix, *channel, wanted], check=True)
    return prefix / "bin" / name


@contextmanager
def serving(
    name: str,
    address: str,
    ready: Callable[[str], bool],
    start: Callable[[int], tuple[list[object], dict[str, str]]],
    stop: signal.Signals = signal.SIGTERM,
    **account: object,
) -> Iterator[str]:
    """`start` gives the command and its variables for a port, which goes into `address` too."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command, variables = start(port)
    url, log = address.format(port), LOGS / f"{name}.log"
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OLLAMA_", "LLAMA_"))}
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            env=inherited | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **account,
        )
    try:
        deadline = time.monotonic() + 120
        while not ready(url):
            if process.poll() is not None or time.monotonic() > deadline:
                raise Unavailable(f"it did not start; see {log}")
            time.sleep(0.1)
        yield url
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.HTTPError:
        return False


def fetch(repository: str, name: str) -> Path:
    """By name and with more tries: a hub's listings and downloads both fail now and then."""
    for pause in (2, 10, 30):
        with suppress(Exception):
            return Path(huggingface_hub.hf_hub_download(repository, name))
        time.sleep(pause)
    return Path(huggingface_hub.hf_hub_download(repository, name))


def start_ollama(stack: ExitStack) -> str:
    binary = program("ollama", f"0.24.0{BUILD}", "ollama")
    variables = {
        "HOME": str(CACHE),
        "OLLAMA_MODELS": str(STORE),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": "512",
        "OLLAMA_MAX_LOADED_MODELS": "1",
    }

    def start(port: int) -> tuple[list[object], dict[str, str]]:
        return [binary, "serve"], variables | {"OLLAMA_HOST": f"127.0.0.1:{port}"}

    url = stack.enter_context(
        serving("ollama", HTTP, lambda url: answers(f"{url}/api/tags"), start)
    )
    client = ollama.Client(url, trust_env=False)
    installed = {model.model for model in client.list().models}

    def make(name: str, repository: str, names: tuple[str, ...], **settings: object) -> None:
        if f"{name}:latest" not in installed:
            print(f"Making {name} from {repository}", file=sys.stderr)
            files = {file: client.create_blob(fetch(repository, file)) for file in names}
            client.create(name, files=files, **settings)

    # With more threads than idle cores, generation slows to a crawl.
    threads = {"num_thread": 1}
    for name, quantisation in MODELS.items():
        chat = {"template": CHAT_ML, "parameters": threads | {"stop": ["<|im_end|>"]}}
        make(name, WEIGHTS, CHAT_FILES, quantize=quantisation, **chat)
    make("minilm", EMBEDDER, EMBEDDER_FILES, parameters=threads)
    return url


def start_llama_cpp(stack: ExitStack) -> str:
    manifest = next(STORE.glob("manifests/*/library/small-a/latest"), None)
    if not manifest:
        raise Unavailable("its model comes from Ollama")
    layers = json.loads(manifest.read_text())["layers"]
    digest = next(layer["digest"] for layer in layers if layer["mediaType"].endswith(".model"))
    command = [
        program("llama.cpp", f"*{BUILD}", "llama-server"),
        *("--model", STORE / "blobs" / digest.replace(":", "-"), "--alias", "small-a"),
        *("--ctx-size", 1024, "--parallel", 1, "--threads", 1, "--host", "127.0.0.1"),
    ]
    return stack.enter_context(
        serving(
            "llama.cpp",
            HTTP,
            lambda url: answers(f"{url}/health"),
            lambda port: ([*command, "--port", port], {}),
        )
    )


def accepts(url: str) -> bool:
    with suppress(psycopg.OperationalError), psycopg.connect(url, connect_timeout=5):
        return True
    return False


def start_postgres(stack: ExitStack) -> str:
    # PostgreSQL refuses to run as root, and no other account can enter root's home.
    root = os.geteuid() == 0
    cache = platformdirs.site_cache_path("wireloom-tests") if root else CACHE
    initdb = program("postgresql", "*", "initdb", cache)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache)))
    account = {"cwd": folder} | ({"user": "nobody", "extra_groups": []} if root else {})
    password = secrets.token_hex(12)
    (folder / "password").write_text(password)
    if root:
        for path in (folder, folder / "password"):
            shutil.chown(path, "nobody")
    setup = "-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
    subprocess.run([initdb, *setup.split()], check=True, stdout=subprocess.DEVNULL, **account)
    command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-k", "", "-F"]
    return stack.enter_context(
        serving(
            "postgres",
            f"postgresql://postgres:{password}@127.0.0.1:{{}}/postgres",
            accepts,
            lambda port: ([*command, "-p", port], {}),
            signal.SIGINT,
            **account,
        )
    )


SERVICES = {
    "Ollama": ("WIRELOOM_TEST_OLLAMA", start_ollama),
    "llama.cpp": ("WIRELOOM_TEST_LLAMA_CPP", start_llama_cpp),
    "PostgreSQL": ("WIRELOOM_TEST_POSTGRES", start_postgres),
}


def main(command: list[str]) -> int:
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    LOGS.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {"WIRELOOM_TEST_LOGS": str(LOGS)}
    missing = []
    with ExitStack() as stack:
        with filelock.FileLock(CACHE / "install.lock"):
            for name, (variable, start) in SERVICES.items():
                try:
                    environment[variable] = start(stack)
                except Exception as error:
                    missing.append(f"{name} ({' '.join(str(error).split())[:200]})")
        if missing:
            print(f"Skipping the tests that need a real {' or '.join(missing)}.", file=sys.stderr)
            if os.environ.get("CI"):
                return 1
        process = stack.enter_context(subprocess.Popen(command, env=environment))
        stack.callback(process.terminate)
        status = process.wait()
    if not status and not missing:
        shutil.rmtree(LOGS)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
