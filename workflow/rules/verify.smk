rule report:
    """Hold the results against the references, and write the verdicts and the report. It fails on none."""
    input:
        tables=rules.tables.output,
        references=reference_files(),
    output:
        verdicts=FOLDER / "verdicts.json",
    log:
        FOLDER / "logs" / "report.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        hrbench=HRBENCH,
        folder=lambda wildcards, output: Path(output.verdicts).parent,
    shell:
        "{params.hrbench:q} report {params.folder:q} 2>&1 | tee {log:q} >&2"
