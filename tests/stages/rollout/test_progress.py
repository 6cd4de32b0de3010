from types import SimpleNamespace

from hrbench.stages.rollout import progress
from hrbench.store.generations import Tally


def test_the_time_left_goes_by_fresh_work_and_not_by_what_the_store_gave(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 5)
    monkeypatch.setattr(progress, "time", clock)
    tally = Tally(reused=900)
    resumed = progress.Progress("job", 1000, tally)
    for _ in range(900):
        resumed.advance()
    assert resumed.line() == "job: 900 of 1,000 done; requests: 0 generated, 900 reused, 0 failed"

    clock.monotonic = lambda: 65
    tally.generated, tally.failed, tally.tokens = 10, 1, 120_000
    for _ in range(10):
        resumed.advance()
    assert resumed.line() == (
        "job: 910 of 1,000 done; requests: 10 generated, 900 reused, 1 failed; 2,000 tokens/s; "
        "about 0:09:00 left"
    )
