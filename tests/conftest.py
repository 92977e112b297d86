import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
pytest_plugins = ["support.servers", "support.image_servers"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch, dead_url):
    """Each test has a home of its own, works in its own folder, and reaches no real server."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("WIRELOOM_HOME", str(folder))
    for name in ("WIRELOOM_MODEL", "WIRELOOM_IMAGE_MODEL"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OLLAMA_HOST", "WIRELOOM_SD_URL", "WIRELOOM_COMFY_URL"):
        monkeypatch.setenv(name, dead_url)
    monkeypatch.chdir(tmp_path)
    return folder
