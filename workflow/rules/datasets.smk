rule folds:
    """The exported folds, for predicting elsewhere."""
    input:
        FOLDS,
        VECTORS,


rule filter_dataset:
    """Match a pair list to a space, and assign its folds."""
    input:
        pairs=jobs.files("pairs"),
        space=jobs.files("space"),
    output:
        update(f"{WORK}/filter_dataset/{{key}}/done.json"),
    log:
        f"{LOGS}/filter_dataset/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(700, pairs=30, space=0.2),
        runtime=sized(10, pairs=0.2),
    params:
        python=python,
        reading=jobs.setting("reading"),
        folds=jobs.setting("folds"),
        keyed_on=jobs.setting("keyed_on"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline filter_dataset"
        " --pairs {input.pairs:q} --space {input.space:q}"
        " --reading {params.reading:q} --folds {params.folds:q} --keyed-on {params.keyed_on:q}"
        " --label {params.label:q}"
        " --out {output:q} --log {log:q}"
