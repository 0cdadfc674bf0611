"""Pages are built a few at a time, in order of arrival.

They all need the interpreter's lock, so ten pages that were built side by side would each take ten times as long.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress

from fastapi import Depends, Request

PAGES_AT_ONCE = 2
_LONGEST_WAIT_SECONDS = 0.5
"""After this a page is built out of turn, so that one which waits for Neo4j holds nobody up."""


async def _turn(request: Request) -> AsyncIterator[None]:
    async with AsyncExitStack() as held:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                await held.enter_async_context(request.app.state.turns)
        yield


IN_TURN = [Depends(_turn, scope="function")]
