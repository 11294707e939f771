"""Recurrent readers of a text, which the paper's baselines share. H is a GRU's size in one direction."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.masking import masked_mean, masked_softmax


class BiGru(nn.Module):
    def __init__(self, width: int, hidden_size: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, hidden_size, batch_first=True, bidirectional=True)

    def forward(self, items: Tensor, mask: Tensor) -> Tensor:
        """items (B, L, width), mask (B, L) -> (B, L, 2H). Neither direction reads padding."""
        packed = pack_padded_sequence(items, mask.sum(dim=1).cpu(), batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self.gru(packed)[0], batch_first=True, total_length=mask.size(1))[0]


class AttentionPool(nn.Module):
    """Σ a_i h_i, where a is the softmax of u · tanh(W h_i + b) (Yang et al. 2016)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, width)
        self.context = nn.Linear(width, 1, bias=False)

    def forward(self, items: Tensor, mask: Tensor) -> Tensor:
        """items (B, L, width), mask (B, L) -> (B, width)."""
        weights = masked_softmax(self.context(self.projection(items).tanh()).squeeze(-1), mask)
        return (weights.unsqueeze(1) @ items).squeeze(1)


def sentence_starts(is_stop: Tensor, mask: Tensor) -> Tensor:
    """True (B, L) at the first token, and after each run of stops. A last token never starts a sentence."""
    has_next = nn.functional.pad(mask[:, 1:], (0, 1))
    after_stop = nn.functional.pad(is_stop[:, :-1], (1, 0)) & ~is_stop & has_next
    return after_stop | (torch.arange(mask.size(1), device=mask.device) == 0)


def _in_rows(items: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """items (Σ lengths, width) -> a padded row for each length, and the mask."""
    mask = torch.arange(int(lengths.max()), device=items.device) < lengths.unsqueeze(1)
    return items.new_zeros(*mask.shape, items.size(1)).index_put((mask,), items), mask


class Sentences(nn.Module):
    """A GRU and attention over each sentence's words, then a GRU over the sentences."""

    def __init__(self, width: int, hidden_size: int) -> None:
        super().__init__()
        self.word_gru = BiGru(width, hidden_size)
        self.word_attention = AttentionPool(2 * hidden_size)
        self.sentence_gru = BiGru(2 * hidden_size, hidden_size)

    def forward(self, posts: EncodedPosts) -> tuple[Tensor, Tensor]:
        """The states of S sentences (B, S, 2H), and their mask."""
        mask, starts = posts.token_mask, posts.sentence_starts
        assert starts is not None
        words, word_mask = _in_rows(posts.tokens[mask], (starts[mask].cumsum(0) - 1).bincount())
        vectors = self.word_attention(self.word_gru(words, word_mask), word_mask)
        sentences, sentence_mask = _in_rows(vectors, starts.sum(dim=1))
        return self.sentence_gru(sentences, sentence_mask), sentence_mask


class FlatReader(nn.Module):
    """The mean of a GRU's states over all the words: (B, 2H)."""

    def __init__(self, width: int, hidden_size: int) -> None:
        super().__init__()
        self.gru = BiGru(width, hidden_size)

    def forward(self, posts: EncodedPosts) -> Tensor:
        return masked_mean(self.gru(posts.tokens, posts.token_mask), posts.token_mask)


class HierarchicalReader(nn.Module):
    """HAN: attention over the sentences' states: (B, 2H)."""

    def __init__(self, width: int, hidden_size: int) -> None:
        super().__init__()
        self.sentences = Sentences(width, hidden_size)
        self.attention = AttentionPool(2 * hidden_size)

    def forward(self, posts: EncodedPosts) -> Tensor:
        return self.attention(*self.sentences(posts))
