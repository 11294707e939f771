"""CBOW-LR's costs and scores, written with loops over windows of word vectors."""

import math

import torch


def windows(length, size, overhang):
    """Each window's places in a post."""
    span = min(size, length)
    firsts = range(1 - span, length) if overhang and length else range(length - span + 1)
    return [[place for place in range(first, first + span) if 0 <= place < length] for first in firsts]


def window_logits(model, post, image_logits):
    found = []
    for places in windows(len(post), model.sentiment_size, model.overhang):
        total = sum((model.vectors.weight[post[place]] for place in places), torch.zeros(model.vectors.embedding_dim))
        logits = model.classifier.weight @ total + model.classifier.bias + image_logits
        for place in places if model.pairs is not None else ():
            before = post[place - 1] + 1 if place else 0
            logits = logits + model.pairs.weight[(before * 2_654_435_761 + post[place]) % model.pairs.num_embeddings]
        found.append(torch.cat([torch.zeros(1), logits]) if len(logits) == 1 else logits)
    return found


def sentiment_cost(model, posts, labels, image_logits, weights):
    costs = [
        -weight * torch.log(logits[label].exp() / logits.exp().sum())
        for post, label, image, weight in zip(posts, labels, image_logits, weights, strict=True)
        for logits in window_logits(model, post, image)
        if label >= 0
    ]
    return sum(costs) / len(costs) if costs else torch.tensor(0.0)


def semantic_cost(model, posts, wrong_ids):
    costs, before, prior = [], 0, math.log(1 / (model.candidates - 1))
    for post in posts:
        for place, word in enumerate(post):
            near = [other for at, other in enumerate(post) if 0 < abs(at - place) <= model.window // 2]
            if near:
                context = sum(model.vectors.weight[other] for other in near) / len(near)
                cost = -torch.log(torch.sigmoid(prior + context @ model.centres.weight[word]))
                for wrong in wrong_ids[(before + place) // 32].tolist():
                    if wrong != word:
                        cost = cost - torch.log(1 - torch.sigmoid(prior + context @ model.centres.weight[wrong]))
                costs.append(cost)
        before += len(post)
    return sum(costs) / len(costs) if costs else torch.tensor(0.0)
