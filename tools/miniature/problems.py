"""The task: a chain of arithmetic steps modulo 21, to be evaluated or turned into a program."""

import math
from dataclasses import dataclass
from random import Random

MODULUS = 21
PRODUCT_SHARE = 0.4
# A program's slope is worked out without written steps, so it has to stay a small table.
MAX_CODE_PRODUCTS = 2

MATH_OPENING = "Compute "
CODE_OPENING = "Write a Python program that reads an integer x from standard input and prints x"
CLOSING = " from left to right, modulo 21."


@dataclass(frozen=True)
class Step:
    operator: str
    operand: int

    def __str__(self) -> str:
        return f"{self.operator}{self.operand}"

    @property
    def is_product(self) -> bool:
        return self.operator == "*"

    def apply(self, value: int) -> int:
        if self.is_product:
            return value * self.operand % MODULUS
        return (value + self.operand if self.operator == "+" else value - self.operand) % MODULUS


@dataclass(frozen=True)
class Problem:
    """A code problem starts from 0: the chain's value there is the intercept of the program's line."""

    start: int
    steps: tuple[Step, ...]
    is_code: bool = False

    @property
    def text(self) -> str:
        opening = CODE_OPENING if self.is_code else f"{MATH_OPENING}{self.start}"
        return opening + "".join(map(str, self.steps)) + CLOSING

    @property
    def result(self) -> int:
        return self.value_from(self.start)

    @property
    def slope(self) -> int:
        return math.prod(step.operand for step in self.steps if step.is_product) % MODULUS

    def value_from(self, value: int) -> int:
        for step in self.steps:
            value = step.apply(value)
        return value


def draw_problem(rng: Random, length: int, *, is_code: bool = False) -> Problem:
    """Half the problems only add and subtract, which the model learns to do without thinking."""
    start = value = 0 if is_code else rng.randrange(MODULUS)
    products_left = rng.choice([0, MAX_CODE_PRODUCTS if is_code else length])
    steps = []
    for _ in range(length):
        if products_left and rng.random() < PRODUCT_SHARE:
            products_left -= 1
            step = Step("*", rng.randint(2, 5))
        else:
            change = rng.choice([n for n in range(-9, 10) if n and 0 <= value + n < MODULUS])
            step = Step("+" if change > 0 else "-", abs(change))
        steps.append(step)
        value = step.apply(value)
    return Problem(start, tuple(steps), is_code)
