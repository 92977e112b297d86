"""Stable Diffusion pipelines, a LoRA, a ControlNet and an upscaler: tiny, with random weights."""

import re
import string

import diffusers
import safetensors.torch
import torch
import transformers

_WIDTH = 32
_UNET = {
    "sample_size": 16,
    "block_out_channels": (_WIDTH, _WIDTH),
    "layers_per_block": 1,
    "down_block_types": ("CrossAttnDownBlock2D", "DownBlock2D"),
    "up_block_types": ("UpBlock2D", "CrossAttnUpBlock2D"),
    "cross_attention_dim": _WIDTH,
}


def _tokenizer():
    """Each letter is a token."""
    letters = string.ascii_lowercase
    words = [*letters, *(f"{one}</w>" for one in letters), "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {word: number for number, word in enumerate(words)}
    return transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=77)


def _text_encoder(kind=transformers.CLIPTextModel):
    sizes = {"hidden_size": _WIDTH, "intermediate_size": _WIDTH, "projection_dim": _WIDTH}
    tokens = {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53, "pad_token_id": 53}
    config = transformers.CLIPTextConfig(
        **sizes, **tokens, num_attention_heads=2, num_hidden_layers=2
    )
    return kind(config)


def pipeline(family="sd"):
    """`sd`, `lcm` or `xl`. Its usual picture is 32×32."""
    torch.manual_seed(0)
    schedule = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear"}
    parts = {
        "vae": diffusers.AutoencoderKL(
            block_out_channels=(_WIDTH, _WIDTH),
            down_block_types=["DownEncoderBlock2D"] * 2,
            up_block_types=["UpDecoderBlock2D"] * 2,
        ),
        "text_encoder": _text_encoder(),
        "tokenizer": _tokenizer(),
        "scheduler": diffusers.EulerDiscreteScheduler(**schedule, steps_offset=1),
    }
    if family == "xl":
        added = {
            "cross_attention_dim": 2 * _WIDTH,
            "addition_embed_type": "text_time",
            "addition_time_embed_dim": 8,
            "projection_class_embeddings_input_dim": 6 * 8 + _WIDTH,
        }
        return diffusers.StableDiffusionXLPipeline(
            **parts,
            unet=diffusers.UNet2DConditionModel(**_UNET | added),
            text_encoder_2=_text_encoder(transformers.CLIPTextModelWithProjection),
            tokenizer_2=_tokenizer(),
        )
    parts |= {"safety_checker": None, "feature_extractor": None, "requires_safety_checker": False}
    if family == "lcm":
        parts["scheduler"] = diffusers.LCMScheduler(**schedule)
        unet = diffusers.UNet2DConditionModel(**_UNET, time_cond_proj_dim=_WIDTH)
        return diffusers.LatentConsistencyModelPipeline(**parts, unet=unet)
    return diffusers.StableDiffusionPipeline(**parts, unet=diffusers.UNet2DConditionModel(**_UNET))


_RESNET = {
    "norm1": "in_layers.0", "conv1": "in_layers.2", "norm2": "out_layers.0",
    "conv2": "out_layers.3", "time_emb_proj": "emb_layers.1", "conv_shortcut": "skip_connection",
}  # fmt: skip


def _unet_key(key, layers):
    def block(found):
        side, level, part, number = found[1], int(found[2]), found[3], int(found[4])
        if side == "down":
            number = layers if part == "downsamplers" else number
            return f"input_blocks.{level * (layers + 1) + number + 1}.{int(part == 'attentions')}."
        if part == "upsamplers":
            return f"output_blocks.{level * (layers + 1) + layers}.{1 + bool(level)}."
        return f"output_blocks.{level * (layers + 1) + number}.{int(part == 'attentions')}."

    if "resnets" in key:
        key = re.sub("|".join(_RESNET), lambda found: _RESNET[found[0]], key)
    key = re.sub(r"(downsamplers\.0\.)conv", r"\1op", key)
    key = re.sub(r"(down|up)_blocks\.(\d)\.(\w+)\.(\d)\.", block, key)
    for ours, theirs in {
        "time_embedding.linear_1": "time_embed.0", "time_embedding.linear_2": "time_embed.2",
        "conv_in": "input_blocks.0.0", "conv_norm_out": "out.0", "conv_out": "out.2",
        "mid_block.resnets.0": "middle_block.0", "mid_block.attentions.0": "middle_block.1",
        "mid_block.resnets.1": "middle_block.2",
    }.items():  # fmt: skip
        key = key.replace(ours, theirs)
    return key


def _vae_key(key, levels):
    key = re.sub(r"up_blocks\.(\d)", lambda found: f"up.{levels - 1 - int(found[1])}", key)
    for ours, theirs in {
        "down_blocks": "down", "samplers.0": "sample", "mid_block.attentions.0": "mid.attn_1",
        "mid_block.resnets.0": "mid.block_1", "mid_block.resnets.1": "mid.block_2",
        "resnets": "block", "conv_norm_out": "norm_out", "conv_shortcut": "nin_shortcut",
        "group_norm": "norm", "to_out.0": "proj_out", ".to_": ".",
    }.items():  # fmt: skip
        key = key.replace(ours, theirs)
    return key


def save_checkpoint(made, path):
    """As one file, with the names that the original Stable Diffusion gives its weights."""
    layers, levels = made.unet.config.layers_per_block, len(made.vae.config.block_out_channels)
    weights = {
        f"model.diffusion_model.{_unet_key(key, layers)}": weight
        for key, weight in made.unet.state_dict().items()
    }
    for key, weight in made.vae.state_dict().items():
        shaped = weight[..., None, None] if weight.ndim == 2 else weight
        weights[f"first_stage_model.{_vae_key(key, levels)}"] = shaped
    for key, weight in made.text_encoder.state_dict().items():
        name = key.removeprefix("text_model.")
        weights[f"cond_stage_model.transformer.text_model.{name}"] = weight
    safetensors.torch.save_file(weights, path)


def _convolution(channels_in, channels_out):
    return torch.nn.Conv2d(channels_in, channels_out, 3, padding=1)


def compact_body():
    return torch.nn.Sequential(_convolution(3, 8), torch.nn.PReLU(8), _convolution(8, 12))


class Esrgan(torch.nn.ModuleDict):
    """Real-ESRGAN's layers, with one block. It enlarges four times."""

    def __init__(self):
        def dense():
            sizes = {f"conv{n + 1}": (8 + 4 * n, 8 if n == 4 else 4) for n in range(5)}
            return torch.nn.ModuleDict({name: _convolution(*size) for name, size in sizes.items()})

        block = torch.nn.ModuleDict({f"rdb{number}": dense() for number in (1, 2, 3)})
        plain = {f"conv_{name}": _convolution(8, 8) for name in ("body", "up1", "up2", "hr")}
        ends = {"conv_first": _convolution(3, 8), "conv_last": _convolution(8, 3)}
        torch.nn.init.constant_(ends["conv_last"].bias, 0.5)
        torch.nn.init.normal_(ends["conv_last"].weight, std=0.5)
        super().__init__({"body": torch.nn.ModuleList([block]), **plain, **ends})


def build(folder):
    """Fill a models folder."""
    for name in ("checkpoints", "loras", "upscale_models"):
        (folder / name).mkdir(parents=True)
    pipeline("lcm").save_pretrained(folder / "checkpoints/quick")
    pipeline("xl").save_pretrained(folder / "checkpoints/large", variant="fp16")
    plain = pipeline()
    plain.save_pretrained(folder / "checkpoints/tiny")
    save_checkpoint(plain, folder / "checkpoints/single.safetensors")
    lora = {
        f"unet.{name}.lora_{half}.weight": torch.randn(shape) / 2
        for name, _ in plain.unet.named_modules()
        if name.endswith("attn1.to_v")
        for half, shape in (("A", (4, _WIDTH)), ("B", (_WIDTH, 4)))
    }
    safetensors.torch.save_file(lora, folder / "loras/ink.safetensors")
    safetensors.torch.save_file({"lora": torch.ones(1)}, folder / "loras/hollow.safetensors")
    controlnet = diffusers.ControlNetModel.from_unet(
        plain.unet, conditioning_embedding_out_channels=(8, 16)
    )
    for weight in controlnet.parameters():
        if not weight.any():
            torch.nn.init.normal_(weight, std=0.2)
    controlnet.save_pretrained(folder / "controlnet/edges")
    torch.save({"params_ema": Esrgan().state_dict()}, folder / "upscale_models/sharp.pth")
    compact = {f"body.{key}": weight for key, weight in compact_body().state_dict().items()}
    safetensors.torch.save_file(compact, folder / "upscale_models/small.safetensors")
