"""The text of a PDF."""

import io
import logging

from wireloom.errors import WireloomError
from wireloom.settings import Limits
from wireloom.tables.plain import Note

# pypdf warns of every flaw that it gets past, which would otherwise land in the terminal.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def pdf_text(data: bytes, limits: Limits, note: Note) -> str:
    return "\n\n".join(filter(None, pdf_pages(data, limits, note)))


def pdf_pages(data: bytes, limits: Limits, note: Note) -> list[str]:
    import pypdf.errors

    pages, size = [], 0
    try:
        for page in pypdf.PdfReader(io.BytesIO(data)).pages:
            pages.append(page.extract_text().strip())
            size += len(pages[-1])
            limits.check("body_bytes", size, "it holds at least {} characters")
    except WireloomError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise WireloomError("it needs a password. Save a copy without one.") from None
    except Exception as error:  # A damaged file can raise anything.
        raise WireloomError(f"it is damaged, or not a PDF ({error}).") from None
    if not any(pages):
        raise WireloomError("it holds no text. If it is a scan, put it through OCR first.")
    if blank := [str(number) for number, text in enumerate(pages, 1) if not text]:
        note(f"These pages hold no text, and may be scans: {', '.join(blank)}.")
    return pages
