import pytest

from wireloom.settings import set_default


@pytest.fixture(params=["ollama", "openai"])
def server(request):
    """Each kind of server in turn as the default connection, with a model that takes tools."""
    scripted = request.getfixturevalue(request.param)
    if request.param == "openai":
        set_default("chat", "hosted")
    else:
        scripted.install("tiny", capabilities=("completion", "tools"))
    return scripted
