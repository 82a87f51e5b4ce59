rule fetch:
    """Everything that a later offline run needs."""
    input:
        plan.receipts,
        optional.receipts(),


rule fetch_files:
    """On the submit host, since compute nodes are often offline."""
    output:
        receipt=f"{WORK}/downloads/{{kind,spaces|datasets}}/{{name,[^/]+}}.json",
    log:
        f"{LOGS}/fetch_files/{{kind}}/{{name}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(600),
        runtime=sized(240),
    params:
        job=job("fetch_files", stages.fetch_settings),
        launch=launch,
    shell:
        COMMAND


rule train_space:
    input:
        unpack(stages.corpus_input),
    output:
        vectors=update(f"{RESULTS}/vectors/{{space}}.bin"),
    log:
        f"{LOGS}/train_space/{{space}}.log",
    conda:
        ENVIRONMENT
    threads: 16
    resources:
        mem_mb=lambda wildcards, input, attempt: int(6000 + 400 * megabytes(input) ** 0.5) * attempt,
        runtime=minutes(20, lambda w, input: megabytes(input) / 2),
    params:
        job=job("train_space", stages.corpus_settings),
        launch=launch,
    shell:
        COMMAND


checkpoint store_space:
    """A checkpoint, since the number of rows decides how the neighbor table is sharded."""
    input:
        unpack(stages.store_input),
    output:
        space=directory(f"{WORK}/spaces/{{space}}"),
    log:
        f"{LOGS}/store_space/{{space}}.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=sized(700, source=1.5),
        runtime=sized(10, source=0.01),
    params:
        job=job("store_space", stages.store_settings),
        launch=launch,
    shell:
        COMMAND


rule narrow_space:
    input:
        unpack(stages.narrow_input),
    output:
        space=directory(f"{WORK}/spaces/{{space}}{EQUAL}"),
    log:
        f"{LOGS}/narrow_space/{{space}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(700, peers=2),
        runtime=sized(10, peers=0.01),
    params:
        job=job("narrow_space", stages.narrow_settings),
        launch=launch,
    shell:
        COMMAND


rule fetch_model:
    output:
        receipt=f"{WORK}/downloads/models/{{key,[0-9a-f]+}}.txt",
    log:
        f"{LOGS}/fetch_model/{{key}}.log",
    localrule: True
    conda:
        NEURAL_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(2500),
        runtime=sized(240),
    params:
        job=job("fetch_model", optional.model_settings),
        launch=launch,
    shell:
        COMMAND


rule embed_words:
    input:
        unpack(optional.embed_input),
    output:
        vectors=update(f"{RESULTS}/vectors/{{space}}.parquet"),
    log:
        f"{LOGS}/embed_words/{{space}}.log",
    conda:
        NEURAL_ENVIRONMENT
    threads: 16
    resources:
        mem_mb=sized(4000),
        runtime=sized(120),
    params:
        job=job("embed_words", optional.embed_settings),
        launch=launch,
    shell:
        COMMAND
