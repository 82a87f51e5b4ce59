rule search_shard:
    input:
        space=f"{WORK}/spaces/{{stored}}",
    output:
        shard=temp(
            f"{WORK}/shards/{{stored}}/k{{k,[0-9]+}}/{{number,[0-9]+}}-of-{{total,[0-9]+}}.npy"
        ),
    log:
        f"{LOGS}/search_shard/{{stored}}/k{{k}}/{{number}}-of-{{total}}.log",
    conda:
        ENVIRONMENT
    threads: 16
    resources:
        mem_mb=with_table(500, 2),
        runtime=minutes(
            10, lambda w, input: rows(input.space) * megabytes(input) / int(w.total) / 5e6
        ),
    params:
        job=job("search_shard", lambda w: {key: int(w[key]) for key in ("k", "number", "total")}),
        launch=launch,
    shell:
        COMMAND


rule merge_neighbors:
    input:
        space=f"{WORK}/spaces/{{stored}}",
        parts=lambda w: stages.shard_files(w, checkpoints.store_space),
    output:
        table=f"{WORK}/neighbors/{{stored}}/k{{k,[0-9]+}}.npy",
    log:
        f"{LOGS}/merge_neighbors/{{stored}}/k{{k}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=with_table(500, 0.2),
        runtime=sized(10, parts=0.01),
    params:
        job=job("merge_neighbors", lambda w: {"k": int(w.k)}),
        launch=launch,
    shell:
        COMMAND


rule measure_hubness:
    input:
        unpack(stages.hubness_input),
    output:
        measures=f"{WORK}/hubness/{{space}}.json",
    log:
        f"{LOGS}/measure_hubness/{{space}}.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=sized(500, space=2, table=1),
        runtime=sized(10, space=0.02),
    params:
        job=job("measure_hubness", stages.hubness_settings),
        launch=launch,
    shell:
        COMMAND
