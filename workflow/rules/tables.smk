rule tables:
    """Join the grades into the per-problem and per-run tables."""
    input:
        receipts=[job.receipt for job in JOBS.of()],
    output:
        problems=FOLDER / "problems.csv",
        runs=report(
            FOLDER / "runs.csv",
            caption="../report/runs.rst",
            category="Tables",
            labels={"table": "runs", "format": "csv"},
        ),
        description=FOLDER / "study.json",
    log:
        FOLDER / "logs" / "tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        command=command("tables"),
        study=PLAN.study.digest,
        code=code_digest("stages/tables", "results"),
    shell:
        "{params.command:q} 2>&1 | tee {log:q} >&2"
