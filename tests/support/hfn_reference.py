"""HFN for one post, written from the paper with loops: no batch, no mask, no folding."""

import math

import torch


def affine(layer, x):
    return layer.weight @ x + (0 if layer.bias is None else layer.bias)


def layer_norm(layer, x):
    centred = x - x.mean()
    return centred / torch.sqrt((centred**2).mean() + layer.eps) * layer.weight + layer.bias


def softmax(values):
    exponentials = torch.stack([torch.exp(value) for value in values])
    return exponentials / exponentials.sum()


def res(block, x):
    hidden = affine(block.linear, x)
    return layer_norm(block.norm, x + hidden * (1 + torch.erf(hidden / math.sqrt(2))) / 2)


def attention(layer, query, items):
    """Eq. 1 and 2, or Eq. 4. Also gives each head's weights."""
    size = len(query) // layer.heads
    heads, weights = [], []
    for head in range(layer.heads):
        part = slice(head * size, (head + 1) * size)
        projected = affine(layer.query, query)[part]
        weights.append(softmax([projected @ affine(layer.key, item)[part] / math.sqrt(size) for item in items]))
        heads.append(sum(w * affine(layer.value, item)[part] for w, item in zip(weights[-1], items, strict=True)))
    return torch.cat(heads), torch.stack(weights)


def representation(fusion, words, summary, images):
    queries = [affine(fusion.image_projection, image) for image in images]
    z = [  # Eq. 3
        res(fusion.visual_residual, layer_norm(fusion.visual_norm, attention(fusion.visual_attention, q, words)[0] + q))
        for q in queries
    ]
    total = sum(attention(fusion.self_attention, column, z)[0] for column in z)
    z_prime = res(fusion.sum_residual, layer_norm(fusion.sum_norm, total))  # Eq. 5
    return layer_norm(fusion.output_norm, z_prime + summary)  # Eq. 6


def decisions(hfn, words, summary, images, pooling):
    """The probabilities y_O, then y_F, y_T and y_I, then the three attention weights."""
    images = list(images) or [hfn.mean_image]
    pool = max if pooling == "max" else lambda values: sum(values) / len(values)
    pooled = torch.stack([pool([image[k] for image in images]) for k in range(len(images[0]))])
    three = [
        softmax(affine(hfn.fusion_classifier, representation(hfn.fusion, words, summary, images))),
        softmax(affine(hfn.text_classifier, summary)),
        softmax(affine(hfn.image_classifier, pooled)),
    ]
    gate = hfn.decision_fusion
    weights = softmax([gate.weight @ y + bias for y, bias in zip(three, gate.bias, strict=True)])  # Eq. 7
    return sum(weight * y for weight, y in zip(weights, three, strict=True)), three, weights


def decision_loss(final, three, label):
    return sum(-torch.log(y[label]) for y in [final, *three])  # Eq. 8


def similarity_loss(three):
    pairs = [(a, b) for i, a in enumerate(three) for j, b in enumerate(three) if i != j]
    return sum(a @ b / (a.norm() * b.norm()) for a, b in pairs)  # Eq. 9
