"""MemNet, RAM and MIMN: several hops of attention over a memory of the post."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.targeted.context import AdditiveAttention, Items, Lstm, joined, nearness, sentence, target


class MemNet(nn.Module):
    """Tang, Qin and Liu 2016, with their second model of location. The hops share their weights.

    The memory is the context's word vectors, scaled by their nearness to the target. A hop scores each by
    tanh(w · [m; x] + b), and adds their weighted mean to a linear map of x, which starts as the target's mean.
    """

    def __init__(self, token_width: int, hops: int) -> None:
        super().__init__()
        self.width, self.hops = token_width, hops
        self.memory_score = nn.Linear(token_width, 1)
        self.query_score = nn.Linear(token_width, 1, bias=False)
        self.linear = nn.Linear(token_width, token_width)

    def forward(self, posts: EncodedPosts) -> Tensor:
        words, distances = sentence(posts)
        context = words.mask & (distances != 0)
        context = context | (words.mask & ~context.any(dim=1, keepdim=True))  # the text is only its target
        memory, x = Items(words.values * nearness(distances, words.mask), context), target(posts).mean()
        scores = self.memory_score(memory.values)
        for _ in range(self.hops):
            x = memory.attended((scores + self.query_score(x)[:, None]).tanh()) + self.linear(x)
        return x


class Ram(nn.Module):
    """Chen et al. 2017. The memory is a BiLSTM's states, scaled by nearness, each with its offset from the target.

    Each hop has its own linear score, and a GRU gathers what they find. The paper's score also reads the
    target and the last episode. Those terms are the same for every word, so they cancel in the softmax.
    """

    def __init__(self, token_width: int, hidden_size: int, hops: int) -> None:
        super().__init__()
        self.width = hidden_size
        self.lstm = Lstm(token_width, hidden_size, both_ways=True)
        self.scores = nn.Linear(2 * hidden_size + 1, hops, bias=False)
        self.episode = nn.GRUCell(2 * hidden_size + 1, hidden_size)

    def forward(self, posts: EncodedPosts) -> Tensor:
        words, distances = sentence(posts)
        states = self.lstm(words).values * nearness(distances, words.mask)
        offsets = distances / words.mask.sum(dim=1, keepdim=True)
        memory = Items(torch.cat([states, offsets.unsqueeze(-1)], dim=-1), words.mask)
        episode = states.new_zeros(len(states), self.width)
        for logits in self.scores(memory.values).split(1, dim=-1):
            episode = self.episode(memory.attended(logits), episode)
        return episode


class Mimn(nn.Module):
    """Xu, Mao and Chen 2019. BiLSTMs make a memory of the words and one of the image's regions.

    A text state and an image state both start as the target. In each hop, each memory is queried by both
    states, and a GRU takes the mean of the two answers into that memory's own state.
    """

    def __init__(self, token_width: int, image_width: int, hidden_size: int, hops: int) -> None:
        super().__init__()
        width = 2 * hidden_size
        self.width, self.hops = 2 * width, hops
        self.target_lstm, self.text_lstm = (Lstm(token_width, hidden_size, both_ways=True) for _ in range(2))
        self.image_lstm = Lstm(image_width, hidden_size, both_ways=True)
        self.text_attention, self.image_attention = (
            nn.ModuleList(AdditiveAttention(width, width, width) for _ in range(2)) for _ in range(2)
        )
        self.text_gru, self.image_gru = (nn.GRUCell(width, width) for _ in range(2))

    def forward(self, posts: EncodedPosts) -> Tensor:
        words = self.text_lstm(sentence(posts)[0])
        regions = self.image_lstm(joined(posts.images, posts.image_mask))
        text = image = self.target_lstm(target(posts)).mean()
        for _ in range(self.hops):
            of_words = (self.text_attention[0](words, text) + self.text_attention[1](words, image)) / 2
            of_regions = (self.image_attention[0](regions, text) + self.image_attention[1](regions, image)) / 2
            text, image = self.text_gru(of_words, text), self.image_gru(of_regions, image)
        return torch.cat([text, image], dim=-1)
