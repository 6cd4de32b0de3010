"""The least that a client can do: post each body of a JSON Lines file, and keep nothing.

python bare.py URL BODIES CONCURRENCY
"""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp


async def main(url: str, bodies: Path, concurrency: int) -> None:
    lines = iter(bodies.read_text(encoding="utf-8").splitlines())
    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout()
    async with aiohttp.ClientSession(connector=connector, timeout=timeout, raise_for_status=True) as session:

        async def worker() -> None:
            for line in lines:
                async with session.post(f"{url}/completions", json=json.loads(line)) as response:
                    assert (await response.json())["choices"][0]["finish_reason"]

        await asyncio.gather(*(worker() for _ in range(concurrency)))


asyncio.run(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])))
