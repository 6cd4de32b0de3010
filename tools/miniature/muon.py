"""The Muon optimiser (Jordan et al., 2024) in float32. PyTorch's own works in bfloat16, slow on most CPUs."""

from collections.abc import Sequence

import torch

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon:
    def __init__(self, matrices: Sequence[torch.Tensor]) -> None:
        self._velocities = [(matrix, torch.zeros_like(matrix)) for matrix in matrices]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        for matrix, velocity in self._velocities:
            assert matrix.grad is not None
            velocity.lerp_(matrix.grad, 1 - MOMENTUM)
            rows, columns = matrix.shape
            update = _orthogonalise(matrix.grad.lerp(velocity, MOMENTUM))
            matrix.sub_(update, alpha=learning_rate * max(1, rows / columns) ** 0.5)


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
