"""Predicting the posts of several requests at once."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from mmf_hfn.corpora import Post
from mmf_hfn.inference.runtime import Runtime, Scored

MAX_WAITING_POSTS = 1024


class Overloaded(Exception):
    pass


@dataclass(frozen=True)
class _Job:
    posts: list[Post]
    result: asyncio.Future[Scored]


class Batcher:
    """A batch is whatever came while the last was predicted, so a lone request never waits."""

    def __init__(self, runtime: Runtime, batch_size: int, thread: ThreadPoolExecutor) -> None:
        self._runtime, self._batch_size = runtime, batch_size
        self._thread, self._jobs, self._waiting = thread, deque[_Job](), 0
        self._worker: asyncio.Task[None] | None = None

    async def score(self, posts: list[Post]) -> Scored:
        """Its `masked` also has the photos of the other requests in its batch."""
        if self._waiting + len(posts) > MAX_WAITING_POSTS:
            raise Overloaded
        self._jobs.append(job := _Job(posts, asyncio.get_running_loop().create_future()))
        self._waiting += len(posts)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await asyncio.shield(job.result)

    async def _work(self) -> None:
        while self._jobs:
            jobs, size = list[_Job](), 0
            while self._jobs and (not jobs or size + len(self._jobs[0].posts) <= self._batch_size):
                jobs.append(self._jobs.popleft())
                size += len(jobs[-1].posts)
            await self._finish(jobs)
            self._waiting -= size

    async def _finish(self, jobs: list[_Job]) -> None:
        posts = [post for job in jobs for post in job.posts]
        try:
            scored = await asyncio.get_running_loop().run_in_executor(self._thread, self._runtime.score, posts)
        except Exception as error:
            if len(jobs) == 1:
                return jobs[0].result.set_exception(error)
            for job in jobs:  # so that only the one at fault fails
                await self._finish([job])
            return
        start = 0
        for job in jobs:
            job.result.set_result(Scored(scored.probabilities[start : start + len(job.posts)], masked=scored.masked))
            start += len(job.posts)
