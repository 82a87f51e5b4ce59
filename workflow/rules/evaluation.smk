rule retrieve_answers:
    input:
        unpack(stages.retrieve_input),
        tasks=rules.train_folds.output.tasks,
    output:
        ranks=f"{WORK}/ranks/{{dataset}}/{{space}}/{{batch}}.parquet",
    log:
        f"{LOGS}/retrieve_answers/{{dataset}}/{{space}}/{{batch}}.log",
    group:
        "folds"
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=sized(500, space=2, table=1, pairs=100),
        runtime=minutes(20, lambda w, input: megabytes(input.space) * megabytes(input.pairs) / 2),
    params:
        job=job("retrieve_answers", stages.retrieve_settings),
        launch=launch,
    shell:
        COMMAND
