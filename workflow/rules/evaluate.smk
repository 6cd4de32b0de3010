rule evaluate:
    """Grade every run's answers on one dataset."""
    input:
        receipts=needs("evaluate"),
    output:
        receipt=receipt("evaluate"),
    log:
        job_log("evaluate"),
    conda:
        ENVIRONMENT
    threads: job_threads("evaluate")
    resources:
        nodes=1,
        mem_mb=16000,
        runtime=720,
    params:
        command=command("evaluate"),
    shell:
        JOB_COMMAND
