"""When a run finds no image server: the offer to paint on this machine, in one click."""

from typing import TYPE_CHECKING

from wireloom import extras
from wireloom.pack import Services
from wireloom.settings import set_default
from wireloom_editor.bridge import ask_engine
from wireloom_editor.dialogs.install import InstallDialog
from wireloom_editor.dialogs.question import Answer, ask
from wireloom_editor.runs.job import Job

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

_EXTRA, _CONNECTION = "images", "diffusers"


async def _first_download(services: Services) -> tuple[str, int]:
    model, size = await services.service(services.connection(_CONNECTION)).first_download()
    return model, size


def _words(model: str, size: int, installed: bool) -> str:
    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    downloads = [
        *([f"the model {model}, {amount}"] if size else []),
        *([] if installed else ["PyTorch and diffusers, up to 3 GB"]),
    ]
    cost = f"This downloads, once: {'; '.join(downloads)}." if downloads else f"It has {model}."
    return (
        "No image server answers. wireloom can paint by itself, on your graphics card or, more "
        f"slowly, on the processor.\n\n{cost}\n\nYou can go back to a server under Connections."
    )


def offer(tab: "Tab", job: Job) -> None:
    installed = extras.is_installed(_EXTRA)

    def paint() -> None:
        set_default("image", _CONNECTION)
        tab.runs.again(job)

    def accept() -> None:
        if installed:
            tab.attempt(paint)
            return
        dialog = InstallDialog(tab, _EXTRA, onward="")
        dialog.accepted.connect(lambda: tab.attempt(paint))
        dialog.open()

    def show(download: tuple[str, int]) -> None:
        text = "Download and paint" if download[1] or not installed else "Paint here"
        answer = Answer(text, accept, "primary")
        ask(tab, "Paint on this machine?", _words(*download, installed), answer)

    ask_engine(_first_download, show, tab.document.notice.emit, tab)
