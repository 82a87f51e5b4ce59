rule spelling:
    """The models that see letters."""
    input:
        rules.all.input,
        f"{RESULTS}/tables/spelling.tsv",


rule spell_folds:
    input:
        unpack(optional.spell_input),
    output:
        ranks=f"{WORK}/spelling/{{dataset}}/{{space}}/{{model,[a-z]+}}.parquet",
    log:
        f"{LOGS}/spell_folds/{{dataset}}/{{space}}/{{model}}.log",
    conda:
        optional.spell_environment
    threads: lambda w: 8 if w.model == "pretrained" else 1
    resources:
        mem_mb=sized(2500, space=1),
        runtime=sized(60, pairs=60),
    params:
        job=job("spell_folds", optional.spell_settings),
        launch=launch,
    shell:
        COMMAND


rule tabulate_spelling:
    input:
        unpack(optional.spelling_input),
    output:
        [
            update(f"{RESULTS}/tables/{name}")
            for name in ("spelling.tsv", "spelling.md", "spelling-significance.tsv", "rules.md")
        ],
        predictions=update(f"{RESULTS}/spelling.parquet"),
    log:
        f"{LOGS}/tabulate_spelling.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(1000, ranks=5),
        runtime=sized(10, ranks=0.5),
    params:
        job=job("tabulate_spelling", optional.spelling_settings),
        launch=launch,
    shell:
        COMMAND
