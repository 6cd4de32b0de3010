import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from hrbench.engines import devices
from hrbench.engines.devices import claim_gpus
from hrbench.engines.spec import Deployment, EngineSpec
from hrbench.engines.vllm.server import serve
from hrbench.errors import InputError, RunError
from tests.gpus import pretend_gpus, program

VISIBLE = "CUDA_VISIBLE_DEVICES"


@pytest.fixture(autouse=True)
def four_gpus(tmp_path, monkeypatch):
    pretend_gpus(tmp_path, monkeypatch, 80, 80, 80, 80)
    monkeypatch.setattr(devices, "POLL_SECONDS", 0.01)


def claim(count):
    with claim_gpus(count) as environment:
        return environment.get(VISIBLE)


def test_jobs_get_disjoint_devices_and_one_that_does_not_fit_waits():
    with ThreadPoolExecutor(1) as thread, claim_gpus(1) as first:
        with claim_gpus(2) as second:
            third = thread.submit(claim, 2)
            assert not wait([third], timeout=0.2).done
        assert [first[VISIBLE], second[VISIBLE]] == ["0", "1,2"]
        assert set(third.result(timeout=10).split(",")) < {"1", "2", "3"}


def test_a_job_waits_for_our_own_card_and_leaves_the_one_that_does_not_suit(tmp_path, monkeypatch):
    def claim_large():
        with claim_gpus(1, lambda gpu: gpu.room_gb > 20) as environment:
            return environment[VISIBLE]

    pretend_gpus(tmp_path, monkeypatch, 8, 80)
    with ThreadPoolExecutor(1) as thread:
        with claim_gpus(1):
            pretend_gpus(tmp_path, monkeypatch, 8, 80, free_gib=[8, 5])
            second = thread.submit(claim_large)
            assert not wait([second], timeout=0.3).done
            pretend_gpus(tmp_path, monkeypatch, 8, 80)
        assert second.result(timeout=10) == "1"


def test_a_killed_job_frees_its_devices():
    holder = "from hrbench.engines.devices import claim_gpus\nwith claim_gpus(3): input('held\\n')"
    with subprocess.Popen(
        [sys.executable, "-c", holder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        assert claim(1) == "3"
        job.kill()
    assert claim(4) == "0,1,2,3"


@pytest.mark.parametrize(("allowed", "given"), [("3,1", "3,1"), ("GPU-0002,GPU-0003", "2,3")])
def test_only_the_devices_that_the_user_allows_are_given(monkeypatch, allowed, given):
    monkeypatch.setenv(VISIBLE, allowed)
    assert claim(2) == given
    with pytest.raises(InputError, match="needs 3 GPUs, and 2 are visible"):
        claim(3)


def test_slurms_own_assignment_stands_and_a_larger_allocation_is_shared_out(monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    monkeypatch.setenv(VISIBLE, "2,3")
    assert (claim(2), claim(1)) == (None, "2")


def test_a_machine_whose_driver_is_missing_has_no_gpus(tmp_path, monkeypatch):
    program(tmp_path, monkeypatch, "nvidia-smi", "echo 'no driver'; exit 9")
    assert claim(1) is None


def test_a_server_gets_its_devices_and_the_tensor_parallelism_of_its_model(tmp_path, monkeypatch):
    program(tmp_path, monkeypatch, "vllm", f'echo "on ${VISIBLE}: $*"')

    async def start():
        async with serve(EngineSpec(), Deployment("m", None, "bfloat16", 99, gpus=2), "m", tmp_path / "log"):
            pass

    with claim_gpus(1), pytest.raises(RunError, match=r"on 1,2: serve m .*--tensor-parallel-size=2"):
        asyncio.run(start())
