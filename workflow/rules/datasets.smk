rule folds:
    """The exported folds, for predicting elsewhere."""
    input:
        [f"{RESULTS}/folds/{dataset}/{space}.parquet" for dataset, space in plan.experiments],


rule filter_dataset:
    input:
        unpack(stages.filter_input),
    output:
        pairs=f"{WORK}/pairs/{{dataset}}/{{space}}.parquet",
        folds=update(f"{RESULTS}/folds/{{dataset}}/{{space}}.parquet"),
    log:
        f"{LOGS}/filter_dataset/{{dataset}}/{{space}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(700, source=30, space=0.2),
        runtime=sized(10, source=0.2),
    params:
        job=job("filter_dataset", stages.filter_settings),
        launch=launch,
    shell:
        COMMAND
