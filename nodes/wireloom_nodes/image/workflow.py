"""The `comfyui` node: a user's own workflow, with its values as ports."""

import copy
import functools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypedDict

from wireloom import values
from wireloom.errors import CodeError, NodeError
from wireloom.events import Usage
from wireloom.graph import Graph, Node, Ref
from wireloom.pack import Code, Context, Need, Step, Translation, node
from wireloom.signature import Hint, Port, Signature
from wireloom.values import SKIPPED, Image
from wireloom_nodes.clients.image import ROLE
from wireloom_nodes.image.node import ConnectionName
from wireloom_nodes.image.pixels import encoded, opened, pixel_work
from wireloom_nodes.image.seeds import ItemSeeds, Seed, draw_seed, fixed_seed

Workflow = dict[str, dict[str, Any]]

STARTER = """{
  "1": {"class_type": "LoadImage", "inputs": {"image": "example.png"}},
  "2": {"class_type": "ImageInvert", "inputs": {"image": ["1", 0]}},
  "3": {"class_type": "PreviewImage", "inputs": {"images": ["2", 0]}}
}
"""
_EXPORT = "In ComfyUI, choose Export (API) from the workflow's menu, and use that file."
_SEEDS = ("seed", "noise_seed")
_LOADERS = ("LoadImage", "LoadImageMask")
_TYPES = {str: values.TEXT, bool: values.BOOL, int: values.FLOAT, float: values.FLOAT}


class Made(TypedDict):
    image: Image
    images: list[Image]
    text: str
    seed: int


class _Value(NamedTuple):
    node: str
    field: str
    port: Port


def is_workflow(data: Any) -> bool:
    return (
        isinstance(data, dict)
        and bool(data)
        and all(
            isinstance(one, dict)
            and isinstance(one.get("class_type"), str)
            and isinstance(one.get("inputs"), dict)
            for one in data.values()
        )
    )


def _parse(code: str) -> Workflow:
    try:
        data = json.loads(code)
    except (ValueError, RecursionError) as error:
        raise CodeError(f"it is not JSON. {_EXPORT}", getattr(error, "lineno", 1)) from None
    if isinstance(data, dict) and is_workflow(data.get("prompt")):
        data = data["prompt"]
    if not is_workflow(data):
        raise CodeError(f"it is not a workflow in ComfyUI's API format. {_EXPORT}")
    return dict(data)


def _prompts(workflow: Workflow) -> dict[str, str]:
    """The nodes whose text reaches a sampler, as `prompt` or `negative`."""
    roles: dict[str, str] = {}
    for one in workflow.values():
        for side, role in (("positive", "prompt"), ("negative", "negative"), ("conditioning", "")):
            link, seen = one["inputs"].get(side), set[str]()
            if not role and one["class_type"] != "BasicGuider":
                continue
            while (
                isinstance(link, list) and link and (key := str(link[0])) in workflow.keys() - seen
            ):
                inputs = workflow[key]["inputs"]
                if isinstance(inputs.get("text"), str):
                    # Some workflows make their negative by zeroing the prompt.
                    roles[key] = "prompt" if roles.get(key) == "prompt" else role or "prompt"
                seen.add(key)
                link = inputs.get(side, inputs.get("conditioning"))
    return roles


def _is_seed(field: str, value: Any) -> bool:
    return field in _SEEDS and type(value) is int


def _candidates(workflow: Workflow) -> Iterator[tuple[str, str, str, Port]]:
    roles = _prompts(workflow)
    for key, one in workflow.items():
        meta = one.get("_meta")
        title = str(meta.get("title", "")) if isinstance(meta, dict) else ""
        for field, value in one["inputs"].items():
            if type(value) not in _TYPES or _is_seed(field, value):
                continue
            role = roles.get(key, "") if field == "text" else ""
            is_picture = field == "image" and one["class_type"] in _LOADERS
            port = Port(
                role or field,
                values.IMAGE if is_picture else _TYPES[type(value)],
                f"`{field}` of node {key}, {title or one['class_type']}.",
                required=False,
                default=None if is_picture else value,
                nullable=is_picture,
                hint=Hint(multiline=field == "text", advanced=not (role or is_picture)),
            )
            yield key, field, re.sub(r"\W+", "_", port.name), port


@functools.lru_cache(maxsize=64)
def _read(code: str) -> tuple[Workflow, dict[str, _Value]]:
    """A value is named as in ComfyUI. If several have that name, each gets its node's number."""
    workflow = _parse(code)
    found = list(_candidates(workflow))
    taken = Counter([*(name for _, _, name, _ in found), *comfyui.signature.inputs])
    ports = {}
    for key, field, name, port in found:
        name = name if taken[name] == 1 else re.sub(r"\W+", "_", f"{name}_{key}")
        ports[name] = _Value(key, field, port._replace(name=name))
    return workflow, ports


def _ports(node: Node) -> Signature:
    own = {name: value.port for name, value in _read(node.keys["code"])[1].items()}
    return comfyui.signature._replace(inputs={**own, **comfyui.signature.inputs})


def _needs(node: Node) -> Iterator[Need]:
    yield Need("code", "a workflow that ComfyUI runs", str(node.keys.get("code", "")))


async def _filled(run: Context, given: Mapping[str, Any]) -> Workflow:
    original, ports = _read(run.node.keys["code"])
    workflow = copy.deepcopy(original)
    for name, value in given.items():
        if isinstance(value, Image):
            value = await pixel_work(run, _plain, run, value, name)
        elif type(value) is float and value.is_integer():
            # An export does not say which of its whole numbers must stay whole.
            value = int(value)
        if value is not None:
            workflow[ports[name].node]["inputs"][ports[name].field] = value
    return workflow


def _plain(run: Context, image: Image, port: str) -> Image:
    return encoded(opened(image, run.limits, port))


def _seeded(workflow: Workflow, seed: int) -> Workflow:
    return {
        key: one | {"inputs": {k: seed if _is_seed(k, v) else v for k, v in one["inputs"].items()}}
        for key, one in workflow.items()
    }


@node(category="Images", calls_model=True, code=Code("json", STARTER, _ports), needs=_needs)
async def comfyui(
    run: Context,
    /,
    seed: Seed = None,
    connection: ConnectionName = "",
    item_seeds: ItemSeeds = None,
    **given: Any,
) -> Made:
    """Run your own ComfyUI workflow.

    The workflow, exported in API format, is the node's `code` or the `file` that it names. Each of
    its values is an input: set or wire those that you want to change.

    Args:
        seed: For every seed in the workflow. Leave it empty for a new one each time.
        connection: Leave it empty for your ComfyUI.
        item_seeds: Seeds for single items and rounds. A graph from a picture may set it.

    Returns:
        image: The first picture that the workflow saved, else previewed.
        images: All of those.
        text: What its nodes showed as text.
        seed: The seed that was used.
    """
    from wireloom_nodes.image import recipe

    fixed = fixed_seed(run, seed, item_seeds)

    async def work(step: Step) -> dict[str, Any]:
        default = run.default(ROLE)
        usual = default.name if default and default.kind == "comfyui" else "comfyui"
        chosen = run.connection(connection.strip() or usual, ROLE)
        if chosen.kind != "comfyui":
            raise NodeError(
                f"the connection '{chosen.name}' is not to ComfyUI. Choose one that is."
            )
        service, workflow = run.service(chosen), await _filled(run, given)
        places = [host.url for host in await service.stock_for(run)]

        async def generate() -> tuple[dict[str, Any], Usage]:
            used = draw_seed() if fixed is None else fixed
            images, texts = await service.execute(run, _seeded(workflow, used), places)
            return {"images": images, "text": "\n\n".join(texts), "seed": used}, Usage()

        made = await step.generate(
            generate,
            label=f"a workflow on {chosen.name}",
            request={"prompt": workflow, "seed": fixed},
            identity=None,
            repeatable=fixed is not None,
            slots=service.slots,
            group="",
        )
        images = [
            await recipe.stamp(run, image, None, made["seed"], ("images", str(number)))
            for number, image in enumerate(made["images"])
        ]
        return made | {"images": images}

    made = await run.step([run.node.keys["code"], given, fixed, connection], work, model=True)
    recipe.note_seed(run, made["seed"])
    first: Any = next(iter(made["images"]), SKIPPED)
    return Made(image=first, images=made["images"], text=made["text"], seed=made["seed"])


def translate(data: Any, name: str) -> Translation | None:
    """A workflow file as a graph of one node."""
    if not is_workflow(data):
        return None
    code = json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    nodes = {"workflow": Node("comfyui", keys={"code": code})}
    graph = Graph(name, nodes=nodes, outputs={"images": Ref("workflow", "images")})
    return Translation({name: graph}, (), ())
