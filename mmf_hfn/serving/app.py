"""The server. It logs no text, and opens nothing that a request names."""

import logging
import socket
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from PIL import Image

from mmf_hfn import __version__
from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.inference.predictor import Predictor
from mmf_hfn.reports.predictions import likeliest
from mmf_hfn.serving.batcher import Batcher, Overloaded
from mmf_hfn.serving.limits import BUSY, BodyLimits
from mmf_hfn.serving.schema import Answer, Question, posts_of
from mmf_hfn.utils.progress import log

_REFUSALS: Any = {413: {"description": "Past a limit on size."}, 503: {"description": "Too much is waiting."}}
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "operation_spans", "auto_configure"), False)


def make_app(model: Predictor, batch_size: int, thread: ThreadPoolExecutor) -> FastAPI:
    batcher, requests = Batcher(model.runtime, batch_size, thread), count()

    @asynccontextmanager
    async def warmed_up(_: FastAPI) -> AsyncIterator[None]:
        photos: Any = (Image.new("RGB", (8, 8)),) * model.runtime.reads_images
        await batcher.score([Post("", "Ready", photos)])
        yield

    # FastAPI's pages of documentation would load their scripts from another host.
    app = FastAPI(
        title="mmf-hfn", version=__version__, docs_url=None, redoc_url=None, lifespan=warmed_up, telemetry=_NO_TELEMETRY
    )
    app.add_middleware(BodyLimits)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "model": model.runtime.name, "classes": model.classes}

    @app.post("/predict", response_model=Answer, responses=_REFUSALS)
    async def predict(question: Question) -> Any:
        if not (posts := posts_of(question, model.runtime, name := f"{next(requests)}")):
            return {"predictions": []}
        try:
            scored = await batcher.score(posts)
        except Overloaded:
            return BUSY
        except Exception as error:
            log.error("A prediction failed with %s", type(error).__name__)  # its message could quote a text
            raise HTTPException(500, "The model failed on these posts.") from None
        for photo, cause in scored.masked.items():
            if photo.startswith(f"{name} "):
                raise HTTPException(422, f"{photo.removeprefix(name).strip()} cannot be read: {cause}.")
        rows = zip(likeliest(scored.probabilities, model.classes), scored.probabilities.tolist(), strict=True)
        return {"predictions": [_prediction(label, row, model.class_names) for label, row in rows]}

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own answer would repeat the whole of a large body."""
        faults = [
            {"loc": [ascii(part)[:80].strip("'") for part in e["loc"]], "msg": e["msg"], "type": e["type"]}
            for e in error.errors()[:5]
        ]
        return JSONResponse({"detail": faults}, 422)

    return app


def _prediction(label: Any, row: list[float], names: list[str]) -> dict[str, Any]:
    if label is None:
        return dict.fromkeys(("label", "confidence", "probabilities"))
    return {"label": label, "confidence": max(row), "probabilities": dict(zip(names, row, strict=True))}


def run_server(load: Callable[[], Predictor], host: str, port: int, batch_size: int) -> None:
    """On SIGTERM or Ctrl-C, it answers the requests that it has accepted, and then ends."""
    # Each thread that computes gets its own OpenMP workers, and two sets slow each other. So one loads and predicts.
    thread = ThreadPoolExecutor(1)
    model = thread.submit(load).result()
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer waits 40 ms
    log.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
    log.setLevel(logging.ERROR)  # a broken photo is its client's concern
    config = uvicorn.Config(
        make_app(model, batch_size, thread), access_log=False, log_level="error", server_header=False
    )
    uvicorn.Server(config).run([listener])
