"""The order of the data, as a function of the seed and of how many batches have been run."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch.utils.data import Sampler

_BATCHES_PER_POOL = 50


class TrainingBatches(Sampler[list[int]]):
    """The rest of an epoch, from any batch on. Each process takes its share of the same batches.

    Args:
        batch_size: over all the processes.
        lengths: if given, batches hold posts of like length.
    """

    def __init__(
        self, posts: int, batch_size: int, seed: int, rank: int, processes: int, lengths: ArrayLike | None = None
    ) -> None:
        self.posts = posts
        self.batch_size = batch_size
        self.per_epoch = math.ceil(posts / batch_size)
        self.done = 0
        """Batches run since the start of training."""
        self._seed, self._rank, self._processes = seed, rank, processes
        # A copy: spawning a worker moves a tensor to shared memory, and would leave a view of it dangling.
        self._lengths = None if lengths is None else np.asarray(lengths).copy()

    def __len__(self) -> int:
        return self.per_epoch - self.done % self.per_epoch

    def __iter__(self) -> Iterator[list[int]]:
        epoch, first = divmod(self.done, self.per_epoch)
        # A process with no share still has to take the step: it repeats a post, with no weight.
        shares = (
            batch[self._rank :: self._processes].tolist() or [int(batch[0])] for batch in self._epoch(epoch)[first:]
        )
        return shares

    def size(self, batch: int) -> int:
        """The number of posts in a batch, which is counted from the start of training."""
        return min(self.batch_size, self.posts - batch % self.per_epoch * self.batch_size)

    def weight(self, batch: int) -> float:
        """Scales this process's mean loss so that the processes average to the batch's mean."""
        size = self.size(batch)
        return len(range(self._rank, size, self._processes)) * self._processes / size

    def _epoch(self, epoch: int) -> list[NDArray[np.int64]]:
        generator = np.random.default_rng([self._seed, epoch])
        order = generator.permutation(self.posts)
        whole = self.posts - self.posts % self.batch_size
        batches = order[:whole].reshape(-1, self.batch_size)  # a view: sorting it sorts `order`
        if self._lengths is not None:
            for start in range(0, len(batches), _BATCHES_PER_POOL):
                pool = batches[start : start + _BATCHES_PER_POOL].reshape(-1)
                pool[:] = pool[np.argsort(self._lengths[pool], kind="stable")]
            batches = generator.permutation(batches)
        return [*batches, *([order[whole:]] if whole < self.posts else [])]
