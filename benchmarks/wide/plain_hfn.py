"""HFN's equations as one would first write them in PyTorch: the baseline of `fusion.py`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mmf_hfn.nn.hfn import HFN


def _linear(layer: nn.Module, x: Tensor) -> Tensor:
    return functional.linear(x, layer.weight, layer.bias)


def _attend(layer: nn.Module, queries: Tensor, items: Tensor, mask: Tensor) -> Tensor:
    query, key, value = (
        _linear(project, source).unflatten(-1, (layer.heads, -1)).transpose(1, 2)
        for project, source in ((layer.query, queries), (layer.key, items), (layer.value, items))
    )
    return functional.scaled_dot_product_attention(query, key, value, mask[:, None, None]).transpose(1, 2).flatten(2)


def _res(block: nn.Module, x: Tensor) -> Tensor:
    return block.norm(
        x + functional.dropout(functional.gelu(_linear(block.linear, x)), block.dropout.p, block.training)
    )


def plain_decisions(hfn: HFN, tokens: Tensor, token_mask: Tensor, images: Tensor) -> tuple[Tensor, Tensor]:
    """y_O and the three decisions, as probabilities, with `hfn`'s weights. Every image slot is filled."""
    fusion, every_image = hfn.fusion, token_mask.new_ones(images.shape[:2])
    queries = _linear(fusion.image_projection, images)
    attended = _attend(fusion.visual_attention, queries, tokens, token_mask)
    z = _res(fusion.visual_residual, fusion.visual_norm(attended + queries))
    z = _res(fusion.sum_residual, fusion.sum_norm(_attend(fusion.self_attention, z, z, every_image).sum(dim=1)))
    logits = [
        hfn.fusion_classifier(fusion.output_norm(z + tokens[:, 0])),
        hfn.text_classifier(tokens[:, 0]),
        hfn.image_classifier(images.amax(dim=1)),
    ]
    three = torch.stack(logits, dim=1).softmax(dim=-1)
    weights = (three @ hfn.decision_fusion.weight + hfn.decision_fusion.bias).softmax(dim=-1)
    return (weights.unsqueeze(-1) * three).sum(dim=1), three


def plain_loss(final: Tensor, three: Tensor, targets: Tensor) -> Tensor:
    each = three.unbind(dim=1)
    decision = sum(functional.nll_loss(y.log(), targets) for y in (final, *each))
    similarity = sum(functional.cosine_similarity(a, b).mean() for a in each for b in each if a is not b)
    return decision + 0.1 * similarity
