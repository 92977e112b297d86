"""Checking and converting pictures."""

import io
import warnings

from wireloom.errors import WireloomError
from wireloom.settings import Limits
from wireloom.values import Image

FORMATS = {
    ".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp", ".gif": "gif",
    ".bmp": "bmp", ".tif": "tiff", ".tiff": "tiff", ".avif": "avif",
}  # fmt: skip
# Named, because Pillow hands some other formats to outside programs.
_READ = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "ICO", "PPM", "HEIF")


def checked_image(data: bytes, limits: Limits) -> Image:
    """The picture, once all of it has been decoded. HEIC, which little else reads, becomes JPEG."""
    import pi_heif  # type: ignore[import-untyped]
    import PIL.Image

    pi_heif.register_heif_opener()
    # Pillow's own limit is lower than ours, and only warns until twice that.
    PIL.Image.MAX_IMAGE_PIXELS = max(limits.image_pixels, Limits().image_pixels)
    warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)
    try:
        with PIL.Image.open(io.BytesIO(data), formats=_READ) as picture:
            limits.check("image_pixels", picture.width * picture.height, "it has {} pixels")
            if picture.format == "HEIF":
                return Image(encode_image(Image(data), "jpeg"))
            picture.draft(None, (1, 1))  # A JPEG is still read to its end, in 1/64 of the memory.
            picture.load()
    except WireloomError:
        raise
    except PIL.Image.DecompressionBombError:
        raise WireloomError(limits.exceeded("image_pixels", "it has too many pixels")) from None
    except PIL.UnidentifiedImageError:
        kinds = "PNG, JPEG, WebP, GIF, BMP, TIFF, AVIF and HEIC"
        fault = f"it is damaged, or not a picture ({kinds} are read)." if data else "it is empty."
        raise WireloomError(fault) from None
    except Exception as error:  # A damaged file can raise anything.
        raise WireloomError(f"the picture is damaged or cut short ({error}).") from None
    return Image(data)


def encode_image(image: Image, form: str, flat: bool = False) -> bytes:
    """Its own bytes if it has that format already, so that nothing is lost. With `flat`, always
    upright RGB pixels on white."""
    import PIL.Image

    if image.format == form and not flat:
        return image.data
    picture = image.to_pil()
    if picture.mode.startswith("I;16"):
        picture = picture.point(lambda level: level / 256).convert("L")
    profile = picture.info.get("icc_profile") if picture.mode in ("RGB", "RGBA") else None
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    if picture.mode == "RGBA" and (flat or form in ("jpeg", "bmp")):
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture).convert("RGB")
    buffer = io.BytesIO()
    quality = {"quality": 92} if form in ("jpeg", "webp", "avif") else {}
    picture.save(buffer, form, icc_profile=profile, **quality)
    return buffer.getvalue()
