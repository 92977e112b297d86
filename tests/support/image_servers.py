"""Scripted image servers on loopback: the AUTOMATIC1111 family, and ComfyUI.

Both paint a gradient that depends on prompt and seed. `say` takes a `Status`, data to answer with,
or an Event that holds the job half done.
"""

import base64
import email
import hashlib
import io
import json
import struct
import threading
import uuid
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import PIL.Image
import PIL.ImageOps
import PIL.PngImagePlugin
import pytest

from support.servers import Request, ScriptedServer, Status, _Handler


def png(picture, **texts):
    info, encoded = PIL.PngImagePlugin.PngInfo(), io.BytesIO()
    for key, text in texts.items():
        info.add_text(key, text)
    picture.save(encoded, "PNG", pnginfo=info)
    return encoded.getvalue()


def gradient(prompt, seed, size):
    colours = hashlib.sha256(f"{prompt} {seed}".encode()).digest()
    ramp = PIL.Image.linear_gradient("L").resize(size)
    return PIL.ImageOps.colorize(ramp, tuple(colours[:3]), tuple(colours[3:6]))


def sent_picture(encoded):
    return PIL.Image.open(io.BytesIO(base64.b64decode(encoded)))


def _base64(picture, **texts):
    return base64.b64encode(png(picture, **texts)).decode()


class ScriptedA1111(ScriptedServer):
    """`minimal` leaves only txt2img, `webui=False` is --nowebui, and `busy` is another's job."""

    def __init__(self, minimal=False):
        super().__init__()
        self.minimal, self.busy, self.interrupted, self.task = minimal, False, False, None
        self.models = {"dream": "ab12" * 16, "photo": "cd34" * 16}
        self.current, self.samplers = "dream", ["Euler a", "DPM++ 2M"]
        self.webui = self.loaded = True

    @property
    def jobs(self):
        return [request.body for request in self.requests if request.path.endswith("2img")]

    def error(self, message):
        return {"detail": message}

    def _title(self, name):
        return f"{name}.safetensors [{self.models[name][:10]}]"

    def route(self, request, handler):
        match request.path.removeprefix("/sdapi/v1"):
            case "/txt2img" | "/img2img":
                return self._paint(request.body)
            case _ if self.minimal:
                pass
            case "/sd-models":
                return [
                    {"title": self._title(name), "model_name": name, "sha256": digest}
                    for name, digest in self.models.items()
                ]
            case "/samplers":
                return [{"name": name, "aliases": []} for name in self.samplers]
            case "/schedulers":
                return [{"name": "karras", "label": "Karras"}]
            case "/loras":
                return [{"name": "ink_v2", "alias": "ink", "path": "ink_v2.safetensors"}]
            case "/upscalers":
                return [{"name": n} for n in ("None", "Lanczos", "ESRGAN_4x", "R-ESRGAN 4x+")]
            case "/controlnet/model_list":
                return {"model_list": ["control_canny [d14c016b]"]}
            case "/extra-single-image":
                scale, source = request.body["upscaling_resize"], request.body["image"]
                size = [round(side * scale) for side in sent_picture(source).size]
                return {"image": _base64(gradient("larger", 0, size))}
            case "/options":
                return {"sd_model_checkpoint": self._title(self.current)}
            case "/progress":
                return self._progress("skip_current_image=true" not in handler.path)
            case "/internal/progress" if self.webui:
                known = request.body["id_task"] == self.task
                return {"active": known and not self.busy, "queued": known and self.busy}
            case "/interrupt":
                self.interrupted = True
                return {}
            case "/unload-checkpoint" | "/reload-checkpoint" as route:
                self.loaded = route == "/reload-checkpoint"
                return {}
        return Status(404, "Not Found")

    def _progress(self, with_picture):
        working = bool(self.task or self.busy)
        steps = {"sampling_step": 10, "sampling_steps": 20} if working else {}
        picture = _base64(gradient("so far", 0, (512, 512))) if working and with_picture else None
        state = {"interrupted": self.interrupted, "job_count": int(working), **steps}
        return {"progress": 0.5 * working, "state": state, "current_image": picture}

    def _paint(self, body):
        reply = self.script.popleft() if self.script else None
        self.interrupted = False
        if not self.loaded:
            return Status(500, "Expected all tensors to be on the same device")
        if isinstance(reply, threading.Event):
            with self.changed:
                self.task = body.get("force_task_id", "unnamed")
                self.changed.notify_all()
            while self.sockets and not self.interrupted and not reply.wait(0.02):
                pass
            self.task = None
        elif reply is not None:
            return reply
        # As Forge does, it silently replaces a checkpoint or sampler that it does not have.
        wanted = body.get("override_settings", {}).get("sd_model_checkpoint")
        model = next((name for name in self.models if self._title(name) == wanted), self.current)
        sampler = body.get("sampler_name")
        sampler = sampler if sampler in self.samplers else self.samplers[0]
        info = {"all_seeds": [body["seed"]], "sd_model_name": model, "sampler_name": sampler}
        picture = gradient(body["prompt"], body["seed"], (body["width"], body["height"]))
        return {
            "images": [_base64(picture, parameters="what the server wrote")],
            "info": "" if self.minimal else json.dumps(info),
        }


class _FormHandler(_Handler):
    def do_POST(self):
        kind = self.headers.get("Content-Type", "")
        if not kind.startswith("multipart/"):
            return self.do_GET()
        data = self.rfile.read(int(self.headers["Content-Length"]))
        parts = email.message_from_bytes(f"Content-Type: {kind}\n\n".encode() + data).get_payload()
        form = {part.get_param("name", header="content-disposition"): part for part in parts}
        return self.server.script.serve(Request("POST", self.path, {}, form), self)


# Each class: its required inputs, and its outputs. A capital word is a link of that type.
_CLASSES = {
    "CheckpointLoaderSimple": ("ckpt_name", "MODEL CLIP VAE"),
    "LoraLoader": ("model:MODEL clip:CLIP lora_name strength_model strength_clip", "MODEL CLIP"),
    "CLIPTextEncode": ("text clip:CLIP", "CONDITIONING"),
    "ControlNetLoader": ("control_net_name", "CONTROL_NET"),
    "ControlNetApplyAdvanced": (
        "positive:CONDITIONING negative:CONDITIONING control_net:CONTROL_NET image:IMAGE "
        "strength start_percent end_percent",
        "CONDITIONING CONDITIONING",
    ),
    "EmptyLatentImage": ("width height batch_size", "LATENT"),
    "LoadImage": ("image", "IMAGE MASK"),
    "LoadImageMask": ("image channel", "MASK"),
    "VAEEncode": ("pixels:IMAGE vae:VAE", "LATENT"),
    "SetLatentNoiseMask": ("samples:LATENT mask:MASK", "LATENT"),
    "KSampler": (
        "model:MODEL positive:CONDITIONING negative:CONDITIONING latent_image:LATENT "
        "seed steps cfg sampler_name scheduler denoise",
        "LATENT",
    ),
    "VAEDecode": ("samples:LATENT vae:VAE", "IMAGE"),
    "UpscaleModelLoader": ("model_name", "UPSCALE_MODEL"),
    "ImageUpscaleWithModel": ("upscale_model:UPSCALE_MODEL image:IMAGE", "IMAGE"),
    "ImageInvert": ("image:IMAGE", "IMAGE"),
    "PreviewImage": ("images:IMAGE", ""),
    "SaveImage": ("images:IMAGE filename_prefix", ""),
}


class ScriptedComfy(ScriptedServer):
    """It checks and runs a workflow. `say` also takes a text, which is the sampler's exception.

    `busy` is another user's job, and without `talks` there is no socket.
    """

    def __init__(self):
        super().__init__()
        self._listener.RequestHandlerClass = _FormHandler
        self.choices = {
            "ckpt_name": ["dream.safetensors", "xl\\photo.safetensors"],
            "sampler_name": ["euler", "euler_ancestral", "dpmpp_2m"],
            "scheduler": ["normal", "karras"],
            "lora_name": ["styles/ink.safetensors"],
            "control_net_name": ["control_canny.safetensors"],
            "model_name": ["RealESRGAN_x4.pth"],
        }
        self.files, self.history, self.queue, self._clients = {}, {}, [], {}
        self.running, self.busy, self.talks, self.interrupted = None, False, True, False

    @property
    def jobs(self):
        return [body["prompt"] for body in self.bodies("/prompt")]

    def inputs(self, kind, job=-1):
        (found,) = (one["inputs"] for one in self.jobs[job].values() if one["class_type"] == kind)
        return found

    def error(self, message):
        return {"error": message}

    def route(self, request, handler):
        query = dict(parse_qsl(urlsplit(handler.path).query))
        match request.method, *request.path.strip("/").split("/"):
            case "GET", "ws" if self.talks:
                return self._upgrade(query["clientId"], handler)
            case "GET", "object_info", kind:
                fields = [one for one in _CLASSES[kind][0].split() if one in self.choices]
                required = {field: [self.choices[field], {}] for field in fields}
                if kind == "UpscaleModelLoader":
                    required = {"model_name": ["COMBO", {"options": self.choices["model_name"]}]}
                return {kind: {"input": {"required": required}}}
            case "POST", "upload", "image":
                data = request.body["image"].get_payload(decode=True)
                name = f"{len(self.files)} {request.body['image'].get_filename()}"
                self.files["input", name] = data
                return {"name": name, "subfolder": "", "type": "input"}
            case "POST", "prompt":
                return self._enqueue(request.body, handler)
            case "GET", "queue":
                running = ["another's"] if self.busy else [self.running] * bool(self.running)
                return {
                    "queue_running": [[0, job] for job in running],
                    "queue_pending": [[1, job] for job in self.queue],
                }
            case "POST", "queue":
                self.queue = [job for job in self.queue if job not in request.body["delete"]]
                return b""
            case "POST", "interrupt":
                self.interrupted = True
                return b""
            case "GET", "history", job:
                return {job: self.history[job]} if job in self.history else {}
            case "GET", "view":
                return self.files[query["type"], query["filename"]]
            case "POST", "free":
                return b""
            case "GET", "system_stats":
                return {"devices": [{"torch_vram_total": 0}]}
        return Status(404, "Not Found")

    def _upgrade(self, client, handler):
        key = handler.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self._clients[client] = handler.connection
        handler.send_response(101)
        headers = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept}
        for name, value in headers.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.rfile.read(1)
        handler.close_connection = True

    def _tell(self, client, kind, data):
        body = data if kind is None else json.dumps({"type": kind, "data": data}).encode()
        size = bytes([len(body)]) if len(body) < 126 else struct.pack(">BH", 126, len(body))
        with suppress(KeyError, OSError):
            self._clients[client].sendall(bytes([0x81 if kind else 0x82]) + size + body)

    def _faults(self, workflow, node):
        for field, _, link in (
            one.partition(":") for one in _CLASSES[node["class_type"]][0].split()
        ):
            value = node["inputs"].get(field)
            if value is None:
                yield "Required input is missing", field
            elif link:
                if _CLASSES[workflow[value[0]]["class_type"]][1].split()[value[1]] != link:
                    yield "Return type mismatch between linked nodes", field
            elif value not in self.choices.get(field, [value]):
                yield "Value not in list", f"{field}: '{value}' not in {self.choices[field]}"
            elif field == "image" and ("input", value) not in self.files:
                yield "Custom validation failed for node", f"Invalid image file: {value}"

    def _enqueue(self, body, handler):
        workflow, reply = body["prompt"], self.script.popleft() if self.script else None
        if not isinstance(reply, threading.Event | str | None):
            return reply
        errors = {
            key: {"class_type": node["class_type"], "errors": faults}
            for key, node in workflow.items()
            if (faults := [{"message": m, "details": d} for m, d in self._faults(workflow, node)])
        }
        if errors:
            failed = {"message": "Prompt outputs failed validation"}
            return handler.send({"error": failed, "node_errors": errors}, 400)
        self.queue.append(job := str(uuid.uuid4()))
        threading.Thread(target=self._work, args=(job, body, reply), daemon=True).start()
        return {"prompt_id": job, "number": 0, "node_errors": {}}

    def _work(self, job, body, reply):
        client, tick = body["client_id"], threading.Event()
        while self.busy and self.sockets:
            tick.wait(0.02)
        if job not in self.queue:
            return
        with self.changed:
            self.running, self.interrupted = job, False
            self.queue.remove(job)
            self.changed.notify_all()
        self._tell(client, "progress", {"value": 10, "max": 20, "prompt_id": job})
        self._tell(client, None, struct.pack(">II", 1, 2) + png(gradient("so far", 0, (64, 64))))
        while isinstance(reply, threading.Event) and self.sockets and not self.interrupted:
            if reply.wait(0.02):
                break
        error = {"node_id": "3", "node_type": "KSampler", "exception_message": reply}
        messages = [["execution_interrupted", {}]] if self.interrupted else []
        messages += [["execution_error", error]] if isinstance(reply, str) else []
        status = {"status_str": "error" if messages else "success", "messages": messages}
        outputs = {} if messages else self._outputs(body["prompt"])
        self.history[job], self.running = {"status": status, "outputs": outputs}, None
        self._tell(client, "executing", {"node": None, "prompt_id": job})

    def _outputs(self, workflow):
        outputs = {}
        for key, node in workflow.items():
            if kind := {"SaveImage": "output", "PreviewImage": "temp"}.get(node["class_type"]):
                name = f"ComfyUI {len(self.files)}&.png"
                picture = self._value(workflow, node["inputs"]["images"])
                self.files[kind, name] = png(picture, prompt=json.dumps(workflow))
                outputs[key] = {"images": [{"filename": name, "subfolder": "", "type": kind}]}
        return outputs

    def _value(self, workflow, link):
        """A picture for a picture or a latent, and the text for a conditioning."""
        node = workflow[link[0]]
        inputs = node["inputs"]

        def of(field):
            return self._value(workflow, inputs[field])

        match node["class_type"]:
            case "CLIPTextEncode":
                return inputs["text"]
            case "ControlNetApplyAdvanced":
                return of(("positive", "negative")[link[1]])
            case "EmptyLatentImage":
                return PIL.Image.new("RGB", (inputs["width"], inputs["height"]))
            case "LoadImage":
                data = self.files["input", inputs["image"]]
                return PIL.Image.open(io.BytesIO(data)).convert("RGB")
            case "KSampler":
                return gradient(of("positive"), inputs["seed"], of("latent_image").size)
            case "ImageUpscaleWithModel":
                return gradient("larger", 0, [side * 4 for side in of("image").size])
            case "ImageInvert":
                return PIL.ImageOps.invert(of("image"))
        return of("pixels" if "pixels" in inputs else "samples")


@pytest.fixture
def a1111(monkeypatch):
    """The default image connection."""
    with ScriptedA1111() as server:
        monkeypatch.setenv("WIRELOOM_SD_URL", server.url)
        yield server


@pytest.fixture
def comfy(monkeypatch):
    """The connection `comfyui`, which is the default."""
    from wireloom.settings import set_default

    with ScriptedComfy() as server:
        monkeypatch.setenv("WIRELOOM_COMFY_URL", server.url)
        set_default("image", "comfyui")
        yield server


class ScriptedHub(ScriptedServer):
    """Hugging Face. `models` maps each name to its files, and those to their bytes."""

    REVISION = "1" * 40

    def __init__(self):
        super().__init__()
        self.models = {}

    @property
    def downloaded(self):
        fetched = (one.path for one in self.requests if one.method == "GET")
        return [path.split("/", 5)[5] for path in fetched if "/resolve/" in path]

    def error(self, message):
        return {"error": message}

    def route(self, request, handler):
        owner, name, *rest = request.path.removeprefix("/api/models").strip("/").split("/", 4)
        if (files := self.models.get(f"{owner}/{name}")) is None:
            return Status(404, "Repository not found", {"X-Error-Code": "RepoNotFound"})
        if rest[:1] == ["tree"]:
            entries = {"type": "file", "oid": self.REVISION}
            return [{**entries, "path": path, "size": len(data)} for path, data in files.items()]
        if rest[:1] != ["resolve"]:
            listed = [{"rfilename": path, "size": len(data)} for path, data in files.items()]
            return {"id": f"{owner}/{name}", "sha": self.REVISION, "siblings": listed}
        if (data := files.get(rest[2])) is None:
            return Status(404, "Entry not found", {"X-Error-Code": "EntryNotFound"})
        headers = {"ETag": hashlib.sha256(data).hexdigest(), "X-Repo-Commit": self.REVISION}
        if request.method == "HEAD":
            return handler.send(b"", 200, headers | {"Content-Length": len(data)})
        return handler.send(data, 200, headers)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Hugging Face and an empty cache of it, for this process and for those that it starts."""
    from huggingface_hub import constants

    with ScriptedHub() as server:
        for name, value in (("ENDPOINT", server.url), ("HF_HUB_CACHE", str(tmp_path / "hub"))):
            monkeypatch.setenv(f"HF_{name.removeprefix('HF_')}", value)
            monkeypatch.setattr(constants, name, value)
        yield server
