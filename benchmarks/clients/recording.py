"""An hrbench command that also writes down each body that it sends to vLLM, for other clients to send.

python recording.py BODIES rollout ...
"""

import json
import sys
from pathlib import Path
from typing import Any

from hrbench.cli.main import main
from hrbench.engines.request import Request
from hrbench.engines.vllm.engine import VllmEngine

body_of = VllmEngine._body

with Path(sys.argv[1]).open("w", encoding="utf-8") as file:

    def recorded(engine: VllmEngine, request: Request) -> dict[str, Any]:
        print(json.dumps(body := body_of(engine, request)), file=file)
        return body

    VllmEngine._body = recorded
    sys.exit(main(sys.argv[2:]))
