"""Any timm or torchvision image encoder, and ready-made features in its place."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mmf_hfn.features.encoder_folder import EncoderFolder
from mmf_hfn.features.photos import CENTRE, Crop, Photo, read_views
from mmf_hfn.nn.encoders.clip import Clip
from mmf_hfn.nn.encoders.layers import Weights
from mmf_hfn.nn.encoders.projection import in_int8
from mmf_hfn.nn.packing import frozen_for_speed
from mmf_hfn.nn.precision import output_dtype

_WEIGHTS = "model.safetensors"
_TORCHVISION = "torchvision/"


class ImageEncoder(EncoderFolder):
    """A classifier without its last layer, and the preprocessing that it was trained with."""

    kind = "image encoder"
    import_version = "-2"

    @classmethod
    def _read_source(cls, source: str) -> tuple[nn.Module, dict[str, Any]]:
        return _read_torchvision(source) if source.startswith(_TORCHVISION) else _read_timm(source)

    @classmethod
    def _write_parts(cls, parts: tuple[nn.Module, dict[str, Any]], folder: Path) -> dict[str, Any]:
        network, description = parts
        save_file({name: weight.contiguous() for name, weight in network.state_dict().items()}, folder / _WEIGHTS)
        with torch.no_grad():
            features = network.eval()(torch.zeros(1, 3, description["side"], description["side"]))
        return description | {"width": features.size(1)}

    def check(self) -> None:
        self._check_files(_WEIGHTS)

    @property
    def crop(self) -> Crop:
        side, kept, interpolation = (self.description[name] for name in ("side", "kept", "interpolation"))
        return Crop(side, kept, interpolation, self.description.get("crop_mode", "center"), self.description["mean"])

    def read(self, file: Photo, views: Sequence[str] = CENTRE) -> Tensor:
        """The pixels (views, side, side, 3) that this encoder looks at, as bytes."""
        return torch.from_numpy(read_views(file, views, self.crop))

    @property
    def has_int8(self) -> bool:
        return Clip.fits(self.description["architecture"]) and not self.description["arguments"]

    def network(self, own: bool = False) -> nn.Module:
        """From normalized photos to their features: its library's module, or the one of `nn.encoders`."""
        weights = load_file(self.folder / _WEIGHTS)
        if own:
            return Clip(self.description["architecture"], Weights(weights))
        with torch.random.fork_rng(devices=[]):
            network = empty_network(self.description)
        network.load_state_dict(weights, assign=True)
        return network.eval()

    def typical_photos(self) -> Tensor:
        """Normalized. Grainy blotches show which channels have outliers as well as real photos do."""
        generator, side = torch.Generator().manual_seed(0), self.description["side"]
        blotches = nn.functional.interpolate(torch.randn(4, 3, 8, 8, generator=generator), side, mode="bicubic")
        return blotches + 0.2 * torch.randn(blotches.shape, generator=generator)

    def load(self, dtype: torch.dtype, device: torch.device) -> "LoadedImageEncoder":
        if dtype == torch.int8:
            network = in_int8(self.network(own=True), self.typical_photos())
        else:
            network = frozen_for_speed(self.network().to(memory_format=torch.channels_last), dtype, device)
        return LoadedImageEncoder(network, self, output_dtype(dtype), device)

    def normalized(self, views: Tensor) -> Tensor:
        """What `read` gave -> (views, 3, side, side), as the network takes them."""
        # For a whole row of pixels: broadcasting over three channels is not vectorised.
        mean, deviation = (
            255 * torch.tensor(self.description[name] * views.size(2), device=views.device) for name in ("mean", "std")
        )
        return views.flatten(2).float().sub_(mean).div_(deviation).view(views.shape).permute(0, 3, 1, 2)


@dataclass
class LoadedImageEncoder:
    network: nn.Module
    encoder: ImageEncoder
    dtype: torch.dtype
    device: torch.device

    def __call__(self, pixels: Sequence[Tensor]) -> Tensor:
        """What `ImageEncoder.read` gave -> features (all their views, G), on the CPU."""
        return self.of_normalized(self.encoder.normalized(torch.cat(list(pixels)).to(self.device))).cpu()

    @torch.no_grad()
    def of_normalized(self, photos: Tensor) -> Tensor:
        if photos.shape[2:] != (size := (self.encoder.description["side"],) * 2):
            photos = nn.functional.interpolate(photos.float(), size, mode="bilinear", antialias=True)
        return self.network(photos.to(self.device, self.dtype))


def _read_timm(source: str) -> tuple[nn.Module, dict[str, Any]]:
    import timm
    from huggingface_hub import hf_hub_download
    from timm.data import resolve_model_data_config

    config_file = None
    if Path(source).is_dir():
        name, config_file = f"local-dir:{source}", Path(source, "config.json")
    elif "/" in source.removeprefix("timm/"):
        name, config_file = f"hf-hub:{source}", Path(hf_hub_download(source, "config.json"))
    else:
        name = source.removeprefix("timm/")
    # timm reads OpenAI's CLIP weights from a pickle, unless it is pointed to their safetensors copy.
    clip = {"hf_hub_filename": "open_clip_model.safetensors"} if not config_file and name.endswith(".openai") else None
    network: Any = timm.create_model(name, pretrained=True, num_classes=0, pretrained_cfg_overlay=clip)
    data = resolve_model_data_config(network)
    return network, {
        "library": "timm",
        "architecture": network.pretrained_cfg["architecture"],
        "arguments": json.loads(config_file.read_text("utf-8")).get("model_args", {}) if config_file else {},
        "input_size": list(data["input_size"]),
        "side": data["input_size"][-1],
        "kept": min(1.0, data["crop_pct"]),
        "interpolation": data["interpolation"],
        "mean": list(data["mean"]),
        "std": list(data["std"]),
    } | ({"crop_mode": data["crop_mode"]} if data["crop_mode"] in ("squash", "border") else {})


def _read_torchvision(source: str) -> tuple[nn.Module, dict[str, Any]]:
    from torchvision import models

    architecture, _, version = source.removeprefix(_TORCHVISION).partition(".")
    weights = models.get_model_weights(architecture)[version.upper() or "DEFAULT"]
    network = models.get_model(architecture, weights=weights)
    transform = weights.transforms()
    # Builders derive these from the weights, and the stored weights only fit a network that has them.
    derived = ("image_size", "transform_input", "aux_logits")
    arguments = {name: getattr(network, name) for name in derived if hasattr(network, name)}
    return _without_last_layer(network), {
        "library": "torchvision",
        "architecture": architecture,
        "arguments": arguments,
        "side": transform.crop_size[0],
        "kept": min(1.0, transform.crop_size[0] / transform.resize_size[0]),
        "interpolation": transform.interpolation.value,
        "mean": list(transform.mean),
        "std": list(transform.std),
    }


def empty_network(description: dict[str, Any]) -> nn.Module:
    architecture, arguments = description["architecture"], description["arguments"]
    if description["library"] == "timm":
        import timm

        overlay = {"input_size": tuple(description["input_size"])}
        return timm.create_model(architecture, pretrained_cfg_overlay=overlay, **arguments | {"num_classes": 0})
    from torchvision import models

    return _without_last_layer(models.get_model(architecture, **arguments))


def _without_last_layer(network: nn.Module) -> nn.Module:
    name = [name for name, layer in network.named_modules() if isinstance(layer, nn.Linear | nn.Conv2d)][-1]
    network.set_submodule(name, nn.Identity())
    return network
