"""Patches two silent faults of TRL 1.20 under FSDP, for which it has no setting.

`tests/stages/train/test_fsdp.py` trains without each patch, and fails once TRL no longer needs it.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from accelerate.utils import fsdp2_prepare_model


@contextmanager
def broadcasting_reference(trainer_module: str) -> Iterator[None]:
    """Broadcasts the reference model's weights, which TRL leaves as zeros in all but the first process.

    TRL also makes the whole reference one unit, which every forward pass would gather at once. A trainer that
    is built in this block prepares its reference as accelerate prepares the policy.
    """

    def prepare(network: Any, accelerator: Any) -> Any:
        return fsdp2_prepare_model(accelerator, network.requires_grad_(False)).eval()

    with patch.object(sys.modules[trainer_module], "prepare_fsdp", prepare):
        yield


def average_head_gradient(network: Any) -> None:
    """Makes FSDP reduce the head's gradient. TRL's fused head bypasses the module's hooks."""
    # Under an adapter the head is frozen, and the reference's pass would free it before the backward pass.
    if network.get_output_embeddings().weight.requires_grad:
        network.register_forward_pre_hook(lambda module, _: module.get_output_embeddings().unshard())
