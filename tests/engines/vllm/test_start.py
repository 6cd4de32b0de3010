"""A job starts its own server, on a machine that is made up."""

import asyncio
import json
import os
import re
import sysconfig
from pathlib import Path

import pytest

from hrbench.base.child_process import free_port
from hrbench.engines.spec import Deployment, EngineSpec
from hrbench.engines.vllm.arguments import chosen, deciding
from hrbench.engines.vllm.failure import explain
from hrbench.engines.vllm.server import serve
from hrbench.errors import MachineError
from hrbench.models.size import server_memory
from tests.completions_server import CompletionsServer
from tests.gpus import pretend_gpus, program
from tests.in_process import jobs_of, quiz

CAUSE = "ValueError: max_num_seqs (256) exceeds available Mamba cache blocks (127)."
FAILED_START = "\n".join(
    [
        "(APIServer pid=7) WARNING 01-02 16:16:20 [import_utils.py:25] ImportError: an optional kernel",
        "(EngineCore pid=9) ERROR 01-02 16:16:41 [core.py:1346] Traceback (most recent call last):",
        "(EngineCore pid=9) ERROR 01-02 16:16:41 [core.py:1346]     raise ValueError(",
        f"(EngineCore pid=9) ERROR 01-02 16:16:41 [core.py:1346] {CAUSE}",
        "(EngineCore pid=9) Process EngineCore:",
        f"(EngineCore pid=9) {CAUSE}",
        "(APIServer pid=7) Traceback (most recent call last):",
        *(f'(APIServer pid=7)   File "launcher.py", line {line}, in run' for line in range(60)),
        "(APIServer pid=7) RuntimeError: Engine core initialization failed. See root cause above.",
    ]
)
RUN = ["run", "--study=mine", "--cores=1"]


@pytest.fixture
def asked(project):
    quiz(project)
    project.study(["no_think", "full_think"], datasets=["quiz"], engine={"kind": "vllm"})
    return project


def test_a_cpu_build_that_died_of_a_chunked_prompt_reads_whole_ones(asked, vllm):
    vllm.fail(1, "RuntimeError: Worker failed with error 'CPU Generator does not use offset'")
    asked.hrbench(*RUN)
    assert ["--no-enable-chunked-prefill" in start["arguments"] for start in vllm.starts] == [False, True]


def test_a_bare_machine_serves_after_a_failed_start_on_another_port(asked, vllm):
    vllm.fail(1, "OSError: [Errno 98] Address already in use")
    asked.hrbench(*RUN, env={"PATH": f"{vllm.folder}{os.pathsep}/usr/bin{os.pathsep}/bin"})
    first, second = vllm.starts
    assert chosen(first["arguments"])["port"] != chosen(second["arguments"])["port"]
    assert "--language-model-only" in second["arguments"]
    assert second["environment"]["VLLM_USE_FLASHINFER_SAMPLER"] == "0"
    assert sysconfig.get_path("scripts") in second["environment"]["PATH"].split(os.pathsep)
    assert len(asked.table("results/mine/problems.csv")) == 4


@pytest.mark.slow
def test_a_server_that_cannot_start_stops_the_run_with_its_cause_and_the_same_command_goes_on(asked, vllm):
    vllm.fail(2, FAILED_START)
    said = asked.hrbench(*RUN, status=1).stderr
    assert f"  {CAUSE}\n" in said
    assert "Lower engine.concurrency" in said
    assert len(vllm.starts) == 2
    assert not list(asked.folder.glob("results/**/runs.csv"))
    asked.hrbench(*RUN)
    assert asked.generated("results/mine") == 4


def test_a_log_gives_its_first_error_once_and_none_that_vllm_survived():
    assert explain(FAILED_START).splitlines()[:-1] == [
        f"  {CAUSE}",
        "  RuntimeError: Engine core initialization failed. See root cause above.",
    ]


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("/tmp/x/main.c:7:10: fatal error: Python.h: No such file or directory", "python3-dev"),
        ("[rank0]: RuntimeError: Failed to find C compiler.", "Install gcc"),
        ("\x1b[0;36m(Worker_TP1 pid=3)\x1b[0;0m torch.OutOfMemoryError: CUDA out of memory.", "`gpus`"),
        ("ValueError: Free memory on device cuda:0 (3.1/23.5 GiB) on startup is less", "other programs"),
        ("vllm: error: unrecognized arguments: --fast", "engine.arguments"),
        ("ValidationError: 1 validation error\n  Value error, the KV cache is too small", "`context`"),
    ],
)
def test_an_error_far_above_the_end_of_the_log_gets_its_remedy(error, remedy):
    *shown, last = explain("\n".join([error, "", *["cleaning up"] * 60])).splitlines()
    assert len(shown) == len(error.splitlines())
    assert shown[-1].endswith(error[-15:])
    assert remedy in last


def start(folder, deployment, spec):
    async def main():
        async with serve(spec, deployment, "m", folder / "log") as server:
            return server.url

    return asyncio.run(main())


def test_another_jobs_server_on_the_port_is_not_taken_for_ours(tmp_path, monkeypatch, vllm):
    with CompletionsServer(name="other weights") as other:
        ports = iter([other.server_port, ours := free_port()])
        monkeypatch.setattr("hrbench.engines.vllm.server.free_port", ports.__next__)
        url = start(tmp_path, Deployment("m", None, "float32", 99), EngineSpec())
    assert url == f"http://127.0.0.1:{ours}"


def test_a_start_that_never_ends_is_ended_and_tried_once_more(tmp_path, monkeypatch):
    program(tmp_path, monkeypatch, "vllm", "exec sleep 100")
    with pytest.raises(MachineError, match=r"two tries: it was not up within engine\.startup_timeout"):
        start(tmp_path, Deployment("m", None, "float32", 99), EngineSpec(startup_timeout=0.3))


def test_adapters_are_served_under_their_digests_with_a_rank_that_vllm_takes(project, monkeypatch):
    program(project.folder, monkeypatch, "vllm", 'printf "%s\\n" "$@" > words')
    (project.folder / "adapter_config.json").write_text('{"r": 24}')
    deployment = Deployment("m", None, "float32", 99, adapters={"sha256:1": Path()})
    with pytest.raises(MachineError):
        start(project.folder, deployment, EngineSpec())
    module = '{"name": "sha256:1", "path": "."}'
    words = Path("words").read_text().splitlines()
    assert words[-4:] == ["--enable-lora", "--max-lora-rank=32", "--lora-modules", module]
    assert "--skip-mm-profiling" in words and "--language-model-only" not in words


@pytest.fixture
def options(project, monkeypatch):
    """Gives the card and the arguments with which the server of one of the paper's models is started."""

    def given(*cards, model="qwen3.5-9b", arguments=(), adapters=None, **machine):
        pretend_gpus(project.folder, monkeypatch, *cards, **machine)
        note = 'printf "%s\\n" "--card=$CUDA_VISIBLE_DEVICES" --command "$@" > words'
        program(project.folder, monkeypatch, "vllm", note)
        memory = server_memory(jobs_of(study="paper", models=model).plan.study.models[model])
        with pytest.raises(MachineError):
            deployment = Deployment(
                "m", None, "bfloat16", memory.context, adapters=adapters or {}, memory=memory
            )
            start(project.folder, deployment, EngineSpec(arguments=arguments))
        return Path("words").read_text().splitlines()

    return given


@pytest.mark.parametrize(("model", "gib", "sequences"), [("9b", 24, 66), ("9b", 80, 256), ("2b", 8, 60)])
def test_the_sequences_are_those_that_the_card_holds(options, model, gib, sequences):
    found = chosen(options(gib, model=f"qwen3.5-{model}"))
    assert int(found["max-num-seqs"]) == pytest.approx(sequences, abs=1)
    assert "attention-backend" not in found


def test_the_vision_tower_that_an_adapter_brings_leaves_room_for_fewer_sequences(options):
    Path("adapter_config.json").write_text('{"r": 32}')
    assert 45 < int(chosen(options(24, adapters={"sha256:1": Path()}))["max-num-seqs"]) < 60


def test_a_server_takes_a_card_that_suits_it_and_only_the_part_that_is_free(options):
    found = chosen(options(80, 80, 40, free_gib=[10, 80, 30], capabilities=[9.0, 7.5, 8.0]))
    assert (found["card"], found["gpu-memory-utilization"]) == ("2", "0.73")


def test_a_b200_without_a_toolkit_gets_attention_that_needs_none_and_nothing_new_enters_a_key(
    options, monkeypatch, tmp_path
):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    words = options(180, free_gib=[100], capabilities=[10.0])
    fitted = words[words.index("m") + 1 : words.index("--host=127.0.0.1")]
    assert (len(fitted), fitted[-1]) == (4, "--attention-backend=TRITON_ATTN")
    assert deciding(fitted) == {}
    program(tmp_path, monkeypatch, "nvcc", "")
    assert "attention-backend" not in chosen(options(180, capabilities=[10.0]))


def test_a_users_own_arguments_win_also_from_a_file(options):
    Path("mine.yaml").write_text(json.dumps({"max_num_seqs": 3}))
    theirs = ("--no-language-model-only", "--config", "mine.yaml", "--gpu_memory_utilization=0.5")
    words = options(80, free_gib=[60], arguments=theirs)
    assert tuple(words[-4:]) == theirs
    assert not re.search("language|seqs|utilization", " ".join(words[:-4]))


def test_a_smaller_share_of_the_users_holds_fewer_sequences(options):
    assert chosen(options(48, arguments=("--gpu-memory-utilization", "0.46")))["max-num-seqs"] == "66"
