"""What each recipe teaches. A task makes a lesson of a problem, and for GRPO plays and rewards a group."""

from hrbench.train.tasks.adaptthink import SkipThinking
from hrbench.train.tasks.concise import Concise
from hrbench.train.tasks.depth import Depth
from hrbench.train.tasks.draft import Draft
from hrbench.train.tasks.router import Router
from hrbench.train.tasks.task import Task
from hrbench.train.tasks.units import Units

TASKS: dict[str, type[Task]] = {
    "depth": Depth,
    "router": Router,
    "draft": Draft,
    "skip_thinking": SkipThinking,
    "concise": Concise,
    "units": Units,
}
