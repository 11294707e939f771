"""The settings of MMF's own models that follow from `post_inputs` and the corpus, and so are filled in."""

from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from mmf.common.registry import registry
from mmf.utils.configuration import load_yaml
from omegaconf import DictConfig, OmegaConf, open_dict

from mmf_hfn.errors import UserError

READS = {
    "unimodal_text": ("text",),
    "unimodal_image": ("images",),
    **dict.fromkeys(("concat_bert", "late_fusion", "mmbt", "visual_bert"), ("images", "text")),
}
_SHAPE = ("hidden_size", "num_hidden_layers", "num_attention_heads")
_WHOLE_SHAPE = (*_SHAPE, "intermediate_size", "vocab_size", "max_position_embeddings", "type_vocab_size")


def complete_settings(config: DictConfig, classes: int, image_width: int) -> None:
    """MMF's defaults describe BERT-base, ResNet-152 and two classes, whatever is really loaded."""
    model, inputs = config.model, config.post_inputs
    values: dict[str, Any] = {"num_labels": classes}
    if "text" in READS[model]:
        values |= _text_settings(model, inputs.text_encoder)
    if "images" in READS[model]:
        values |= _image_settings(model, image_width, inputs.max_images)
    if model in ("mmbt", "visual_bert"):
        values["training_head_type"] = "classification"
    settings = config.model_config[model]
    _refuse_what_would_be_lost(model, settings, values)
    with open_dict(settings):
        for key, value in values.items():
            OmegaConf.update(settings, key, value, merge=False, force_add=True)
        settings.losses = settings.get("losses") or [{"type": "cross_entropy"}]
        for name in ("classifier", "text_classifier", "modal_classifier"):
            if name in settings:
                settings[name].params.out_dim = classes


def _refuse_what_would_be_lost(model: str, settings: DictConfig, values: dict[str, Any]) -> None:
    defaults = load_yaml(registry.get_model_class(model).config_path()).model_config[model]
    for key in ("bert_model_name", "text_encoder.params.bert_model_name", "modal_encoder.type", "num_labels"):
        own, *expected = (OmegaConf.select(tree, key) for tree in (settings, defaults, OmegaConf.create(values)))
        if own not in expected:
            raise UserError(f"model_config.{model}.{key} would have no effect: it follows post_inputs and the corpus.")


def _text_settings(model: str, source: str) -> dict[str, Any]:
    from transformers import AutoConfig

    try:
        encoder = AutoConfig.from_pretrained(source, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise UserError(f"Could not load post_inputs.text_encoder '{source}': {error}") from None
    if encoder.model_type != "bert":
        raise UserError(f"MMF's {model} needs a BERT, and {source} is a {encoder.model_type}.")
    source = _downloaded(source)
    if model == "visual_bert":
        return {"bert_model_name": source, **{name: getattr(encoder, name) for name in _WHOLE_SHAPE}}
    params = {"bert_model_name": source, "return_dict": False, **{name: getattr(encoder, name) for name in _SHAPE}}
    text_encoder = {"type": "transformer", "params": params}
    return {"bert_model_name": source, "text_hidden_size": encoder.hidden_size, "text_encoder": text_encoder}


def _downloaded(source: str) -> str:
    """The folder in Hugging Face's cache. Given a name, MMF would download it again into a cache of its own."""
    if Path(source).is_dir():
        return source
    try:
        return str(Path(hf_hub_download(source, "model.safetensors")).parent)
    except EntryNotFoundError:
        return str(Path(hf_hub_download(source, "pytorch_model.bin")).parent)


def _image_settings(model: str, width: int, slots: int) -> dict[str, Any]:
    if model == "visual_bert":
        return {"visual_embedding_dim": width}
    modal_encoder = {"type": "default", "params": {"in_dim": width, "num_output_features": 1}}
    return {
        "direct_features_input": True,
        "modal_hidden_size": width,
        "num_features": slots,
        "modal_encoder": modal_encoder,
    }
