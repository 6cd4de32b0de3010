import re
import shutil
import sys
from datetime import date
from functools import cache
from types import SimpleNamespace

import pytest

from hrbench.base.extras import install_command
from hrbench.base.paths import ROOT
from hrbench.cli.main import main
from hrbench.doctor.checks import describe_lacks, examine
from hrbench.doctor.missing import Missing
from hrbench.engines.devices import claim_gpus
from hrbench.manifests.repositories import pinned_commit
from tests.chat_server import MODES, ChatServer, says
from tests.gpus import pretend_gpus, program
from tests.in_process import jobs_of, quiz, run_stages

KEYS = ("DEEPSEEK_API_KEY", "KIMI_API_KEY", "OPENAI_API_KEY", "HF_TOKEN")
paper = cache(lambda **config: jobs_of(study="paper", **config))


@pytest.fixture(autouse=True)
def bare_machine(project, monkeypatch):
    """No GPU, vLLM, sandbox, key or cached file, and a terabyte free."""
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("sysconfig.get_path", lambda name: "")
    for name in ("HF_HUB_CACHE", "HF_TOKEN_PATH"):
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", str(project.folder / name))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    for name in KEYS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1e12))
    on_day(monkeypatch, "2026-12-26")


def on_day(monkeypatch, day):
    monkeypatch.setattr("hrbench.doctor.missing.date", SimpleNamespace(today=lambda: date.fromisoformat(day)))


def blocking(jobs, **options):
    return [lack for lack in examine(jobs, **options) if lack.blocks]


def found(jobs, **options):
    return {(lack.topic, name) for lack in blocking(jobs, **options) for name in lack.models + lack.datasets}


def test_half_precision_on_a_cpu_gets_a_warning_whose_remedy_ends_it():
    def warnings(**config):
        jobs = jobs_of(
            study="scratch", models="smollm3-3b", datasets="mini_math", methods="no_think", **config
        )
        return [lack.text for lack in examine(jobs) if lack.topic == "Speed" and not lack.blocks]

    [warning] = warnings()
    assert warnings(set=re.search(r"--set (\S+)\.$", warning)[1]) == []


def test_everything_that_is_missing_is_listed_at_once(monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1e9))
    text = describe_lacks(paper().plan, examine(paper()))
    for expected in (
        *KEYS,
        "vLLM is not installed",
        "2 GPUs",
        "8 GPUs",
        "bubblewrap",
        "1.0 GB free",
        "1 GPU of about 24 GB",
    ):
        assert expected in text


def test_the_laptop_study_is_offered_as_it_can_be_run_from_here(monkeypatch):
    plan, lacks = paper().plan, [Missing("GPUs", "There is none.")]
    run = "hrbench run --study=laptop --datasets=mini_math,mini_hard"
    assert f"  {run}  #" in describe_lacks(plan, lacks)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert f"  {install_command('local')} && {run}  #" in describe_lacks(plan, lacks)
    monkeypatch.chdir(ROOT)
    assert "  make laptop  #" in describe_lacks(plan, lacks)


def test_jobs_that_get_their_sandbox_from_conda_need_none_here():
    jobs = jobs_of(study="laptop", methods="no_think")
    assert found(jobs) == {("Sandbox", "mini_code")}
    assert examine(jobs, conda=True) == []


def test_a_selection_is_asked_only_for_what_it_needs():
    assert found(paper(models="kimi-k2.5", datasets="math500", judge="false")) == {("Keys", "kimi-k2.5")}


def test_a_login_node_is_asked_for_no_gpu_or_sandbox(project, monkeypatch):
    program(project.folder, monkeypatch, "vllm", "")
    for name in KEYS:
        monkeypatch.setenv(name, "not-a-real-key")
    assert {topic for topic, _ in found(paper())} == {"GPUs", "Sandbox"}
    assert blocking(paper(), cluster=True) == []


def test_gpus_that_are_too_small_get_a_remedy_that_works(project, monkeypatch):
    pretend_gpus(project.folder, monkeypatch, 40, 40, 40, 40)
    selection = {"models": "seed-oss-36b,gpt-oss-20b", "datasets": "math500"}
    (lack,) = (lack for lack in examine(paper(**selection)) if lack.topic == "GPUs")
    remedy = lack.text.rpartition("--set ")[2].removesuffix(".")
    assert remedy == "overrides.models.seed-oss-36b.gpus=4"
    mended = paper(**selection, set=remedy)
    assert "GPUs" not in {lack.topic for lack in examine(mended)}
    assert mended.plan.folder == paper(**selection).plan.folder


@pytest.fixture
def workstation(project, monkeypatch):
    """Gives what doctor says of the 9B's trainings on a machine with every program."""
    program(project.folder, monkeypatch, "vllm", "")

    def verdict(*cards, host_gb=1000, disk_gb=1000, **machine):
        pretend_gpus(project.folder, monkeypatch, *cards, **machine)
        pages = {"SC_PHYS_PAGES": host_gb * 10**6, "SC_PAGE_SIZE": 1000}
        monkeypatch.setattr("hrbench.doctor.gpus.os", SimpleNamespace(sysconf=pages.get, environ={}))
        monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=disk_gb * 1e9))
        jobs = jobs_of(study="paper", models="qwen3.5-9b", datasets="math500", judge="false")
        return " ".join(lack.text for lack in blocking(jobs))

    return verdict


def test_every_recipe_fits_on_eight_cards_of_80_gb(workstation):
    assert workstation(*[80] * 8) == ""


@pytest.mark.parametrize(
    ("cards", "machine", "expected"),
    [
        (48, {}, "larger cards (pt_grpo 61 GB, rt_grpo 55 GB, spec_grpo 61 GB, adaptthink 68 GB, adr 61 GB)"),
        (80, {"host_gb": 256}, "about 371 GB of host memory, and this machine has 256"),
        (80, {"disk_gb": 400}, "451.7 GB for checkpoints"),
        (80, {"driver": "550.54.15"}, "driver is 550.54.15, and CUDA 13 needs 580 or later"),
        (
            80,
            {"capabilities": [9.0] * 7 + [7.5]},
            "Training is in bfloat16, which needs compute capability 8.0",
        ),
        (80, {"free_gib": [80] * 7 + [60]}, "(adaptthink 68 GB) than other programs leave"),
    ],
)
def test_a_machine_that_is_too_small_or_old_to_train_is_told_so(workstation, cards, machine, expected):
    assert expected in workstation(*[cards] * 8, **machine)


@pytest.fixture
def doctor(project, monkeypatch, capsys):
    """Gives the command's status and what it prints, for serving a model on made-up cards."""
    program(project.folder, monkeypatch, "vllm", "")

    def ask(*cards, model="qwen3.5-9b", flags=(), **machine):
        if cards:
            pretend_gpus(project.folder, monkeypatch, *cards, **machine)
        selection = [f"--models={model}", "--methods=no_think", "--datasets=math500", "--judge=false"]
        return main(["doctor", *selection, *flags]), capsys.readouterr().out

    return ask


@pytest.mark.parametrize(("model", "gib"), [("qwen3.5-2b", 8), ("qwen3.5-9b", 24)])
def test_plan_and_the_manual_name_the_card_that_doctor_accepts(doctor, capsys, model, gib):
    assert doctor(gib, model=model)[0] == 0
    assert doctor(gib * 0.85, model=model)[0] == 2
    main(["plan", f"--models={model}", "--methods=no_think"])
    assert f"1 of {gib} GB" in capsys.readouterr().out
    manual = (ROOT / "docs" / "reproducing.md").read_text(encoding="utf-8")
    assert re.search(rf"\| {model} \| \d+ \| One GPU of {gib} GB", manual, re.IGNORECASE)


def test_a_card_that_another_program_fills_blocks_unless_there_is_another(doctor):
    status, said = doctor(80, free_gib=[10])
    assert (status, "GPU 0 has 11 of 86 GB free" in said) == (2, True)
    status, said = doctor(80, free_gib=[40])
    assert (status, "may be slower" in said) == (0, True)
    assert doctor(flags=["--set=engine.arguments=[--gpu-memory-utilization=0.9]"])[0] == 2
    assert doctor(80, 80, 8, free_gib=[10, 80, 8], capabilities=[9.0, 9.0, 6.1]) == doctor(80)


def test_a_card_that_our_own_job_fills_is_only_waited_for(doctor):
    assert doctor(80, free_gib=[5])[0] == 2
    with claim_gpus(1):
        assert doctor() == doctor(80)


def test_a_card_without_bfloat16_gets_a_remedy_only_if_it_works(doctor):
    status, said = doctor(48, capabilities=[7.5])
    assert (status, "compute capability 8.0 or more, and Made-up GPU has 7.5" in said) == (2, True)
    remedy = re.search(r"--set \S+float16", said)[0]
    assert doctor(flags=remedy.split())[0] == doctor(flags=["--set=engine.arguments=[--dtype=half]"])[0] == 0
    status, said = doctor(32, capabilities=[7.0])
    assert (status, remedy in said) == (2, False)


def test_what_nvidia_smi_cannot_tell_blocks_nothing(doctor):
    assert doctor(80, capabilities=["[N/A]"])[0] == 0


def test_a_gpu_needs_a_c_compiler_and_the_headers_of_vllms_python(doctor, project, monkeypatch):
    assert doctor(80)[0] == 0
    (project.folder / "bin" / "gcc").unlink()
    program(project.folder, monkeypatch, "python", f"echo '{project.folder}'")
    status, said = doctor()
    assert status == 2
    assert "there is no gcc or clang. Install gcc" in said
    assert f"{project.folder / 'Python.h'}, which is missing. Install Python's headers" in said
    program(project.folder, monkeypatch, "my-cc", "")
    monkeypatch.setenv("CC", "my-cc")
    (project.folder / "Python.h").touch()
    assert doctor()[0] == 0


def cached(project, kind, repository, *names):
    folder = project.folder / "HF_HUB_CACHE" / f"{kind}s--{repository.replace('/', '--')}"
    for name in names:
        path = folder / "snapshots" / (pinned_commit(repository) or "a" * 40) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")


def test_offline_what_the_hubs_cache_lacks_is_named_with_its_download(doctor, project, monkeypatch):
    assert doctor(80)[0] == 0
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for id, kind, repository, name in (
        ("math500", "dataset", "HuggingFaceH4/MATH-500", "test.jsonl"),
        ("qwen3.5-9b", "model", "Qwen/Qwen3.5-9B", "tokenizer.json"),
        ("qwen3.5-9b", "model", "Qwen/Qwen3.5-9B", "model.safetensors-00001-of-00004.safetensors"),
    ):
        status, said = doctor()
        download = f"hf download {repository} --repo-type {kind} --revision {pinned_commit(repository)}"
        assert status == 2
        assert re.search(rf"- {id}: HF_HUB_OFFLINE is set.*`{download}`", said)
        cached(project, kind, repository, name)
    assert doctor()[0] == 0
    assert not (project.folder / "results").exists()


def test_offline_a_model_on_a_running_server_needs_only_its_small_files(doctor, project, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    cached(project, "dataset", "HuggingFaceH4/MATH-500", "test.jsonl")
    served = ["--set=engine.url=http://127.0.0.1:1/v1"]
    assert doctor(flags=served)[0] == 2
    cached(project, "model", "Qwen/Qwen3.5-9B", "tokenizer.json")
    assert doctor(flags=served)[0] == 0
    assert "qwen3.5-9b: HF_HUB_OFFLINE is set" in doctor(flags=["--engine=transformers"])[1]


def test_offline_a_dataset_at_a_web_address_gets_a_warning(project, monkeypatch):
    project.manifest("dataset", "web", domain="math", download={"url": "http://127.0.0.1:1/test.jsonl"})
    project.study(["no_think"], datasets=["web"])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert [(lack.datasets, lack.blocks) for lack in examine(jobs_of())] == [(("web",), False)]


def test_a_gated_dataset_of_several_files_needs_no_token_once_it_is_cached(project):
    hub = {"repo": "us/gated", "files": "data/*.jsonl", "revision": "a" * 40, "gated": True}
    project.manifest("dataset", "gated", domain="math", hub=hub)
    project.study(["no_think"], datasets=["gated"])
    assert found(jobs_of()) == {("Data", "gated")}
    cached(project, "dataset", "us/gated", "data/0.jsonl")
    assert found(jobs_of()) == set()


def test_a_retiring_judge_is_a_warning_until_its_day_and_then_stops_the_run(monkeypatch, capsys):
    for name in KEYS:
        monkeypatch.setenv(name, "not-a-real-key")
    command = ["doctor", "--models=kimi-k2.5", "--datasets=math500"]
    assert main(command) == 0
    assert "gpt-4o-2024-11-20 is reported to retire on 2027-01-14, in 19 days" in capsys.readouterr().out
    on_day(monkeypatch, "2027-01-14")
    assert main(command) == 2
    remedies = re.findall(r"--set \w[\w.=-]*\w", said := capsys.readouterr().out)
    assert remedies == ["--set judge.model=gpt-6-luna", "--set overrides.models.gpt-4o.hosted.retires=null"]
    assert "--judge=false" in said and "--config" not in said
    for remedy in (*remedies, "--judge=false", "--set overrides.models.gpt-4o.hosted.model=another"):
        assert main([*command, *remedy.split()]) == 0
        assert "retire" not in capsys.readouterr().out


def test_only_snakemake_says_how_it_takes_the_flags_of_a_remedy(project):
    quiz(project)
    hosted = {"url": "http://127.0.0.1:1/v1", "model": "old", "retires": "2020-01-01"}
    project.manifest("model", "mine", hosted=hosted, modes=MODES)
    project.study(["no_think"], model="mine", datasets=["quiz"])
    own, snakemakes = (
        project.hrbench("run", "--study=mine", *words, status=2).stderr for words in ([], ["--", "--quiet"])
    )
    assert all("--set overrides.models.mine.hosted.retires=null" in said for said in (own, snakemakes))
    assert "--config" not in own
    assert "after --config: `--set X` as set=X" in snakemakes


def test_what_a_retired_judge_has_graded_needs_nothing(project, monkeypatch):
    quiz(project)
    with ChatServer() as model, ChatServer([says('{"correct": true}')]) as judge:
        project.manifest("model", "mine", hosted=model.hosted(), modes=MODES)
        project.manifest("model", "judge", extends="gpt-4o", hosted={"url": judge.url, "key": None})
        project.study(
            ["no_think"], model="mine", datasets=["quiz"], judge={"model": "judge", "datasets": ["quiz"]}
        )
        on_day(monkeypatch, "2027-02-01")
        assert found(jobs_of()) == {("Retirement", "quiz")}
        run_stages()
    shutil.rmtree(project.folder / "results" / "mine")
    assert examine(jobs_of()) == []


def test_the_runs_that_lack_nothing_are_offered_as_a_command_that_passes(monkeypatch, capsys):
    monkeypatch.setenv("KIMI_API_KEY", "not-a-real-key")
    assert main(["doctor", "--judge=false", "--table=scale"]) == 2
    offer = next(line for line in capsys.readouterr().out.splitlines() if "lack nothing" in line)
    assert "--models=kimi-k2.5 --datasets=math500,aime2025" in offer
    assert main(["doctor", *offer.partition("#")[0].split()[2:]]) == 0


@pytest.fixture
def finished(project, monkeypatch):
    """The baselines of a hosted model are in the store, and its key is gone."""
    quiz(project)
    with ChatServer() as server, monkeypatch.context() as environment:
        environment.setenv("MY_KEY", "not-a-real-key")
        project.manifest("model", "mine", hosted=server.hosted(key="MY_KEY"), modes=MODES)
        methods = ["full_think", "no_think", "speculative_trigger", "prompt_tuning"]
        project.study(methods, model="mine", datasets=["quiz"])
        return run_stages(methods="full_think,no_think")[0]


def test_a_finished_store_alone_needs_nothing_and_gives_the_same_results(project, finished):
    shutil.rmtree(project.folder / "results" / "mine")
    assert examine(jobs_of(methods="full_think,no_think")) == []
    assert run_stages(methods="full_think,no_think")[0] == finished


def test_a_finished_results_folder_needs_no_store(project, finished):
    shutil.rmtree(project.folder / "results" / "store")
    assert examine(jobs_of(methods="full_think,no_think")) == []


def test_a_run_made_of_stored_generations_needs_nothing_and_a_new_one_needs_its_key(finished):
    assert examine(jobs_of(methods="speculative_trigger")) == []
    assert found(jobs_of(methods="speculative_trigger,prompt_tuning")) == {("Keys", "mine")}
