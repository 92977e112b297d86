from pathlib import Path

import PIL.Image
import PIL.ImageChops
import PIL.ImageDraw
import PIL.ImageOps
import pytest

from support.graphs import run, watch
from support.image_servers import gradient, sent_picture
from support.models import painter
from support.one_node import call, failure
from wireloom.values import Image

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


def halves(size=(64, 32), left=RED, right=BLUE, mode="RGB"):
    picture = PIL.Image.new(mode, size, right)
    picture.paste(left, (0, 0, size[0] // 2, size[1]))
    return picture


def saved(picture, name="photo.png", **options):
    picture.save(name, **options)
    return name


def sideways(name="photo.jpg"):
    """It shows as `halves`, and says where it was taken."""
    exif = PIL.Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "taken at home"
    return saved(halves().transpose(PIL.Image.Transpose.ROTATE_90), name, exif=exif, quality=100)


def near(pixel, colour):
    return all(abs(mine - theirs) < 12 for mine, theirs in zip(pixel, colour, strict=True))


def edit(kind, **typed):
    return call(kind, "image", typed).to_pil()


def test_a_source_is_sent_upright_and_at_its_own_size(a1111):
    run(painter(image=sideways(), strength=0.3))
    (job,) = a1111.bodies("/sdapi/v1/img2img")
    sent = sent_picture(job["init_images"][0])
    assert (sent.size, job["width"], job["height"]) == ((64, 32), 64, 32)
    assert near(sent.getpixel((4, 4)), RED)
    assert not sent.getexif()
    assert job["denoising_strength"] == 0.3


@pytest.mark.parametrize(
    ("size", "asked", "painted"),
    [
        ((2000, 1500), {}, (1184, 888)),
        ((101, 50), {"width": 200}, (200, 96)),
        ((101, 50), {"width": 64, "height": 64}, (64, 64)),
    ],
)
def test_the_size_follows_the_source(a1111, size, asked, painted):
    assert run(painter(image=saved(halves(size)), **asked))["image"].size == painted


def test_transparency_is_sent_as_white_and_comes_back(a1111):
    source = saved(halves(left=(0, 255, 0, 0), right=(*BLUE, 255), mode="RGBA"))
    result = run(painter(image=source))["image"].to_pil()
    assert sent_picture(a1111.jobs[0]["init_images"][0]).getpixel((4, 4)) == WHITE
    assert [result.getpixel((x, 4))[3] for x in (4, 60)] == [0, 255]


@pytest.mark.parametrize(
    "mask",
    [
        halves((101, 50), 255, 0, "L"),
        halves((202, 100), WHITE, (0, 0, 0)),
        halves((101, 50), (*RED, 255), (0, 0, 0, 0), "RGBA"),
        halves((101, 50), (0, 0, 0, 0), (0, 0, 0, 255), "RGBA"),
    ],
    ids=["grey", "larger", "strokes", "erased"],
)
def test_outside_a_mask_every_pixel_stays(a1111, mask):
    photo = PIL.Image.effect_noise((101, 50), 80).convert("RGB")
    result = run(painter(image=saved(photo), mask=saved(mask, "mask.png")))["image"].to_pil()
    left, _, right, _ = PIL.ImageChops.difference(photo, result).getbbox()
    assert (result.size, left) == (photo.size, 0)
    assert 50 <= right <= 51
    sent = sent_picture(a1111.jobs[0]["mask"]).convert("L")
    assert [sent.getpixel((x, 9)) for x in (9, 90)] == [255, 0]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"mask": "photo.png"}, "a mask needs the picture"),
        ({"image": "photo.png", "mask": "black.png"}, "the mask marks nothing"),
        ({"image": "photo.png", "mask": "square.png"}, "the mask is 9×9 and the picture 64×32"),
        ({"image": "cut.png"}, "input 'image' (cut.png): the picture is damaged"),
    ],
)
def test_a_bad_source_is_explained(a1111, values, words):
    saved(halves())
    saved(PIL.Image.new("L", (64, 32)), "black.png")
    saved(PIL.Image.new("L", (9, 9), 255), "square.png")
    Path("cut.png").write_bytes(Path("photo.png").read_bytes()[:60])
    assert words in watch(painter(**values)).message
    assert not a1111.jobs


@pytest.mark.parametrize("server", ["a1111", "comfy"])
def test_upscaling_uses_the_servers_model_and_keeps_transparency(request, server):
    request.getfixturevalue(server)
    source = saved(halves(left=(0, 0, 0, 0), right=(*BLUE, 255), mode="RGBA"))
    result = edit("upscale", image=source, scale=1.5)
    assert (result.size, result.getpixel((4, 4))[3]) == ((96, 48), 0)
    assert near(result.getpixel((90, 0))[:3], gradient("larger", 0, (9, 99)).getpixel((0, 0)))
    assert "no upscaler 'gone'" in failure("upscale", {"image": source, "model": "gone"})


def test_upscaling_with_no_model_says_so(a1111):
    a1111.minimal = True
    node = {"type": "upscale", "with": {"image": saved(halves())}}
    done = watch({"nodes": {"big": node}, "outputs": {"image": "big.image"}})
    assert done.outputs["image"].size == (128, 64)
    assert "enlarged with Lanczos" in done.states["big"].log
    a1111.stop()
    assert edit("upscale", image="photo.png", model="Lanczos").size == (128, 64)


@pytest.mark.parametrize(
    ("values", "size"),
    [
        ({"width": 32}, (32, 16)),
        ({"height": 64}, (128, 64)),
        ({"width": 20, "height": 20}, (20, 10)),
        *(({"width": 20, "height": 20, "fit": fit}, (20, 20)) for fit in ("cover", "pad")),
    ],
)
def test_resize(values, size):
    result = edit("resize", image=sideways(), **values)
    assert result.size == size
    assert near(result.getpixel((1, size[1] // 2))[:3], RED)
    assert not result.getexif()
    assert (result.mode == "RGBA") == (values.get("fit") == "pad")


def test_crop_takes_the_middle_unless_told_where():
    assert edit("crop", image=saved(halves()), width=2, height=1).tobytes() == bytes(RED + BLUE)
    assert edit("crop", image="photo.png", left=40).getcolors() == [(24 * 32, BLUE)]
    assert "64 pixels wide" in failure("crop", {"image": "photo.png", "left": 40, "width": 30})
    assert "image_pixels" in failure("resize", {"image": "photo.png", "width": 10**6})


def test_a_caption_is_wrapped_and_covers_nothing_unless_asked():
    photo = saved(halves((240, 120)))
    short, long = (edit("caption", image=photo, text=text, size=14) for text in ("Hi", "Hi " * 40))
    assert 120 < short.height < long.height
    assert long.crop((0, 0, 240, 120)).tobytes() == halves((240, 120)).tobytes()
    left, _, right, _ = PIL.ImageOps.invert(long.crop((0, 120, *long.size))).getbbox()
    assert 0 < left < right < 240
    over = edit("caption", image=photo, text="Hi", place="top")
    assert (over.size, over.getpixel((0, 119))) == ((240, 120), RED)
    assert over.getpixel((0, 0)) != RED


def test_letters_that_no_font_has_are_reported():
    node = {"type": "caption", "with": {"image": saved(halves()), "text": "a\U0010fffd"}}
    assert "The font has no \U0010fffd." in watch({"nodes": {"it": node}}).states["it"].log


def test_a_sheet_has_its_pictures_row_by_row_beside_their_labels():
    colours = [(40 * number, 9, 99) for number in range(6)]
    images = [Image.from_pil(PIL.Image.new("RGB", (50, 50), colour)) for colour in colours]
    images[4] = None
    typed = {"rows": ["cat", "dog"], "columns": [3.0, 7, 12], "size": 64}
    sheet = call("contact_sheet", "image", typed, images=images).to_pil()
    boxes = {}
    for colour in colours:
        other = PIL.ImageChops.difference(sheet, PIL.Image.new("RGB", sheet.size, colour))
        boxes[colour] = (
            other.point(lambda v: 255 * bool(v)).convert("L").point(lambda v: not v).getbbox()
        )
    assert boxes.pop(colours[4]) is None
    assert sorted(boxes, key=lambda colour: boxes[colour][1::-1]) == list(boxes)
    left, top = boxes[colours[0]][:2]
    for margin in ((0, top, left, sheet.height), (left, 0, sheet.width, top)):
        assert len(sheet.crop(margin).getcolors()) > 2
    message = failure("contact_sheet", {"rows": list("abcd")}, images=images)
    assert "4 row labels do not fit 6 pictures" in message
