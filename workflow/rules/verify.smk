rule report:
    """Hold the results against the references, and write the verdicts and the report. It fails on none."""
    input:
        tables=rules.tables.output,
    output:
        receipt=JOBS.report.receipt,
        verdicts=FOLDER / "verdicts.json",
        page=report(
            FOLDER / "report.html",
            caption="../report/report.rst",
            category="Verdicts",
            labels={"as": "report"},
        ),
        review=report(
            FOLDER / "verdicts.md",
            caption="../report/verdicts.rst",
            category="Verdicts",
            labels={"as": "Markdown"},
        ),
        # A copy, since Snakemake empties an output folder and the user may keep files in the real one.
        tables=report(
            directory(JOBS.report.folder / "tables"),
            patterns=["{table}.{format,csv|tex}"],
            caption="../report/table.rst",
            category="Tables",
            labels={"table": "{table}", "format": "{format}"},
        ),
    log:
        JOBS.report.log,
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        command=command("report", f"--job={JOBS.report.name}"),
        folder=lambda wildcards, output: Path(output.verdicts).parent,
    shell:
        "{params.command:q} {params.folder:q} 2>&1 | tee {log:q} >&2"
