checkpoint train_space:
    """A checkpoint, since later keys follow from the vectors, which differ each time."""
    input:
        corpus=jobs.files("corpus"),
    output:
        update(f"{RESULTS}/vectors/train_space/{{key}}/done.json"),
    log:
        f"{LOGS}/train_space/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 16
    resources:
        mem_mb=lambda wildcards, input, attempt: int(6000 + 400 * megabytes(input) ** 0.5) * attempt,
        runtime=minutes(20, lambda wildcards, input: megabytes(input) / 2),
    params:
        python=python,
        training=jobs.setting("training"),
        published=jobs.note("published"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline train_space"
        " --corpus {input.corpus:q}"
        " --training {params.training:q} --published {params.published:q}"
        " --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"
