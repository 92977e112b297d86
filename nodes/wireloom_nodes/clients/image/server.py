"""What image servers share: they paint on when the client hangs up, and send pictures."""

import asyncio
import io
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from wireloom.errors import NodeError, WireloomError
from wireloom.settings import Connection, Limits
from wireloom.values import Image
from wireloom_nodes.clients.host import Host
from wireloom_nodes.clients.server import Server, Stock
from wireloom_nodes.data.formats.pictures import checked_image

POLL_SECONDS = 0.3
PREVIEW_SIDE = 256
INTERRUPTED = "the picture was interrupted on the image server. Run it again."


def preview(data: bytes) -> Image | None:
    """A small copy, or None if it cannot be read: a picture never fails for its preview."""
    import PIL.Image

    with suppress(OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        picture = PIL.Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
        picture.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
        return Image.from_pil(picture)
    return None


class ImageServer(Server[Stock]):
    slots_per_host = 1

    def __init__(self, connection: Connection, limits: Limits) -> None:
        super().__init__(connection, limits)
        self._withdrawals: set[asyncio.Task[None]] = set()

    def whole_picture(self, host: Host, data: bytes) -> Image:
        try:
            return checked_image(data, self.limits)
        except WireloomError as error:
            raise NodeError(
                f"{host.name} sent no whole picture. See its log.", str(error)
            ) from None

    async def withdraw(self, work: Coroutine[Any, Any, None]) -> None:
        """Take a job back. Stop waits for that only a moment; then it goes on by itself."""

        async def quietly() -> None:
            with suppress(WireloomError, LookupError, TypeError):
                await work

        withdrawal = asyncio.create_task(quietly())
        self._withdrawals.add(withdrawal)
        withdrawal.add_done_callback(self._withdrawals.discard)
        await asyncio.wait([withdrawal], timeout=0.5)

    async def close(self) -> None:
        if self._withdrawals:
            await asyncio.wait(self._withdrawals, timeout=2)
        for withdrawal in self._withdrawals:
            withdrawal.cancel()
        await super().close()
