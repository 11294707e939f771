"""CBOW-LR: word vectors that are learnt for sentiment and for meaning at once."""

import math

import torch
from torch import Tensor, nn

from mmf_hfn.nn.cbow import costs
from mmf_hfn.nn.cbow.fused import FusedCosts
from mmf_hfn.nn.cbow.windows import Words, span_sums, window_shares

SCORINGS = ("mean", "vote")
SENTIMENT_WINDOWS = ("overhanging", "inside", "post")
RUN_BUCKETS = 2**19
_NOISE_POWER = 0.75  # word2vec's flattening of the word counts
_NOISE_SLOTS_PER_WORD = 8
_PAIR_PRIME = 2_654_435_761


class CbowLr(nn.Module):
    """Word vectors under a linear classifier of windows.

    Args:
        counts: (V,) how often each word occurs, which is what wrong words are sampled by.
        window: the paper's M, an odd number of words.
        candidates: the paper's K: the right word and K - 1 wrong ones.
        pair_buckets: if not 0, each pair of adjacent words adds a logit from a hashed table this large.
        sentiment_windows: they lie `inside` a post, are also `overhanging` its ends, or are the whole `post`.
        scoring: a post's score is its windows' `mean` log-odds, or their `vote`.
        spellings: (V, R) if given, each word's runs of characters, as buckets from 1. Each adds a logit to the word.
        fused: train with the kernel on a CPU. Then `scores` has no gradient: only the costs do.
    """

    noise: Tensor
    spellings: Tensor | None
    word_logits: Tensor | None
    """Set to `logits_of_vocabulary()` by a caller that will only predict."""

    def __init__(
        self,
        counts: Tensor,
        classes: int,
        vector_size: int,
        window: int,
        candidates: int,
        pair_buckets: int = 0,
        sentiment_windows: str = "overhanging",
        scoring: str = "mean",
        fused: bool = True,
        spellings: Tensor | None = None,
    ) -> None:
        super().__init__()
        if window < 3 or window % 2 == 0:
            raise ValueError(f"window must be an odd number from 3 up, not {window}")
        if not 2 <= candidates <= 1000:
            raise ValueError(f"candidates must be from 2 to 1000, not {candidates}")
        if not 1 <= vector_size <= 1024:
            raise ValueError(f"vector_size must be from 1 to 1024, not {vector_size}")
        self.window, self.candidates, self.scoring, self.fused = window, candidates, scoring, fused
        self.sentiment_size = 2**31 if sentiment_windows == "post" else window
        self.overhang = sentiment_windows == "overhanging"
        outputs = 1 if classes == 2 else classes
        self.vectors = _table(torch.rand(len(counts), vector_size).sub_(0.5).div_(vector_size))
        self.centres = _table(torch.zeros(len(counts), vector_size))
        self.pairs = _table(torch.zeros(pair_buckets, outputs)) if pair_buckets else None
        self.runs = None if spellings is None else _table(torch.zeros(RUN_BUCKETS + 1, outputs))
        self.register_buffer("spellings", spellings, persistent=False)
        self.register_buffer("word_logits", None, persistent=False)
        self.classifier = nn.Linear(vector_size, outputs)
        nn.init.zeros_(self.classifier.bias)

        weights = counts.double() ** _NOISE_POWER
        slots = (weights / weights.mean() * _NOISE_SLOTS_PER_WORD).round().clamp(min=1).long()
        self.register_buffer("noise", torch.repeat_interleave(slots).int(), persistent=False)

    def forward(
        self,
        words: Words,
        labels: Tensor | None = None,
        image_logits: Tensor | None = None,
        weights: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """Gives `scores` (B, C) and, with `labels`, `sentiment_cost` and `semantic_cost`.

        Args:
            labels: (B,), negative for a post that has none.
            image_logits: (B, O), which join every window of their post.
            weights: (B,) of each post's sentiment cost.
        """
        post_logits = self.classifier.bias.expand(words.offsets.size(0) - 1, -1)
        if image_logits is not None:
            post_logits = post_logits + image_logits
        if labels is None and self.scoring == "mean":
            logits = post_logits + span_sums(self._mean_logits(words), words.offsets[:-1], words.offsets[1:])
            return {"scores": costs.class_logits(logits).log_softmax(dim=1)}
        if labels is None:
            return {"scores": self._scores(*self._window_logits(words, post_logits), len(post_logits))}

        weights = torch.ones_like(labels, dtype=torch.float32) if weights is None else weights
        form = self._fused_form if self.fused and labels.is_cpu else self._plain_form
        values = form(words, labels, weights, post_logits, self._wrong_ids(len(words.ids)))
        return dict(zip(("sentiment_cost", "semantic_cost", "scores"), values, strict=True))

    def polarity(self, words: Words) -> Tensor:
        """What each word, with the pair that it ends, adds to its post's mean logit of each class (T, C), centred."""
        logits = costs.class_logits(self._mean_logits(words))
        return logits - logits.mean(dim=1, keepdim=True)

    @torch.no_grad()
    def logits_of_vocabulary(self) -> Tensor:
        """(V, O) what each word adds to a window."""
        logits = self.vectors.weight @ self.classifier.weight.T
        return (
            logits if self.runs is None else logits + self._run_logits(torch.arange(len(logits), device=logits.device))
        )

    def use_sparse_gradients(self, sparse: bool) -> None:
        for table in self.children():
            if isinstance(table, nn.Embedding):
                table.sparse = sparse

    def _plain_form(
        self, words: Words, labels: Tensor, weights: Tensor, post_logits: Tensor, wrong_ids: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, posts = self._window_logits(words, post_logits)
        rows = (_rows(self.vectors, words.ids), _rows(self.centres, words.ids))
        return (
            costs.sentiment_cost(logits, labels[posts], weights[posts]),
            costs.semantic_cost(words, *rows, wrong_ids, _rows(self.centres, wrong_ids), self.window),
            self._scores(logits, posts, len(labels)),
        )

    def _fused_form(
        self, words: Words, labels: Tensor, weights: Tensor, post_logits: Tensor, wrong_ids: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        learnt = (
            self.vectors.weight,
            self.centres.weight,
            self.classifier.weight,
            post_logits,
            self._hashed_logits(words),
        )
        given = (
            words,
            labels,
            weights,
            wrong_ids,
            (self.sentiment_size, self.window),
            self.overhang,
            self.vectors.sparse,
        )
        sentiment, semantic, mean_logits = FusedCosts.apply(*learnt, *given)
        if self.scoring == "mean":
            return sentiment, semantic, costs.class_logits(mean_logits).log_softmax(dim=1)
        with torch.no_grad():
            return sentiment, semantic, self._scores(*self._window_logits(words, post_logits), len(labels))

    def _scores(self, logits: Tensor, posts: Tensor, count: int) -> Tensor:
        if self.scoring == "vote":
            return costs.vote(logits, posts, count)
        return costs.post_means(logits, posts, count).log_softmax(dim=1)

    def _window_logits(self, words: Words, post_logits: Tensor) -> tuple[Tensor, Tensor]:
        return costs.window_logits(
            words, self._logits_with_pairs(words), post_logits, self.sentiment_size, self.overhang
        )

    def _mean_logits(self, words: Words) -> Tensor:
        return self._logits_with_pairs(words) * window_shares(words, self.sentiment_size, self.overhang)[:, None]

    def _logits_with_pairs(self, words: Words) -> Tensor:
        if self.word_logits is not None:
            logits, more = self.word_logits[words.ids.long()], self._pair_logits(words)
        else:
            logits, more = _rows(self.vectors, words.ids) @ self.classifier.weight.T, self._hashed_logits(words)
        return logits if more is None else logits + more

    def _hashed_logits(self, words: Words) -> Tensor | None:
        """The vector of a pair or of a run would only ever meet the classifier, so its logits are learnt directly."""
        pairs = self._pair_logits(words)
        if self.runs is None:
            return pairs
        distinct, places = words.ids.unique(return_inverse=True)
        return self._run_logits(distinct)[places] + (0 if pairs is None else pairs)

    def _run_logits(self, ids: Tensor) -> Tensor:
        assert self.runs is not None and self.spellings is not None
        buckets = self.spellings[ids]
        weights = (buckets > 0) / (buckets > 0).sum(dim=1, keepdim=True).clamp(min=1).sqrt()
        return (_rows(self.runs, buckets) * weights[..., None]).sum(dim=1)

    def _pair_logits(self, words: Words) -> Tensor | None:
        if self.pairs is None:
            return None
        ids = words.ids.long()
        before = nn.functional.pad(ids + 1, (1, 0))[:-1] * (words.starts() == 0)  # 0 starts a post
        return _rows(self.pairs, (before * _PAIR_PRIME + ids) % self.pairs.num_embeddings)

    def _wrong_ids(self, words: int) -> Tensor:
        """Fixed outside training, so that validation costs can be compared."""
        generator = None if self.training else torch.Generator(self.noise.device).manual_seed(0)
        shape = (math.ceil(words / costs.WORDS_PER_NEGATIVE_SET), self.candidates - 1)
        return self.noise.take(torch.randint(len(self.noise), shape, generator=generator, device=self.noise.device))


def _table(weights: Tensor) -> nn.Embedding:
    return nn.Embedding.from_pretrained(weights, freeze=False, sparse=True)


def _rows(table: nn.Embedding, ids: Tensor) -> Tensor:
    return table(ids.long())
