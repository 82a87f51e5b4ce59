rule train_folds:
    """All folds of all selected methods of one module."""
    input:
        unpack(stages.train_input),
    output:
        tasks=f"{WORK}/tasks/{{dataset}}/{{space}}/{{batch}}.pickle",
    log:
        f"{LOGS}/train_folds/{{dataset}}/{{space}}/{{batch}}.log",
    group:
        "folds"
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=sized(500, space=2, table=1, pairs=100),
        runtime=minutes(20, lambda w, input: megabytes(input.space) * megabytes(input.pairs) / 5),
    params:
        job=job("train_folds", stages.train_settings),
        launch=launch,
    shell:
        COMMAND
