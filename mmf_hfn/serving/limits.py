"""Bounds on what requests may take of the server's memory, applied before their bodies are parsed."""

import asyncio

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES, MAX_HELD_BYTES, SECONDS_TO_SEND = 32 * 2**20, 256 * 2**20, 60
TOO_LARGE = JSONResponse({"detail": f"A request may have {MAX_BODY_BYTES // 2**20} MiB."}, 413)
BUSY = JSONResponse({"detail": "The server has too much waiting. Try again shortly."}, 503, {"Retry-After": "1"})
_TOO_SLOW = JSONResponse({"detail": f"A request must arrive within {SECONDS_TO_SEND} s."}, 408)


class BodyLimits:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._held = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        body = bytearray()
        try:
            answer = await self._read(body, int(dict(scope["headers"]).get(b"content-length", 0)), receive)

            async def replay() -> Message:
                return {"type": "http.request", "body": bytes(body)}

            if answer:
                await answer(scope, replay, send)
        finally:
            self._held -= len(body)

    async def _read(self, body: bytearray, announced: int, receive: Receive) -> ASGIApp | None:
        """Returns what must answer: the application, a refusal, or nothing if the client has left."""
        try:
            async with asyncio.timeout(SECONDS_TO_SEND):
                message: Message = {"more_body": True}
                while max(announced, len(body)) <= MAX_BODY_BYTES and self._held <= MAX_HELD_BYTES:
                    if not message.get("more_body"):
                        return self._app if message["type"] == "http.request" else None
                    message = await receive()
                    body += message.get("body", b"")
                    self._held += len(message.get("body", b""))
        except TimeoutError:
            return _TOO_SLOW
        return TOO_LARGE if max(announced, len(body)) > MAX_BODY_BYTES else BUSY
