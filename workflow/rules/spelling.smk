rule spelling:
    """The models that see letters."""
    input:
        rules.all.input,
        f"{RESULTS}/tables/spelling.tsv",


rule spell_folds:
    """Run one spelling model on every fold."""
    input:
        space=jobs.files("space"),
        pairs=jobs.files("pairs"),
        proposers=jobs.files("proposers"),
        download=jobs.files("download"),
        model_folder=jobs.files("model_folder"),
    output:
        update(f"{WORK}/spell_folds/{{key}}/done.json"),
    log:
        f"{LOGS}/spell_folds/{{key}}.log",
    conda:
        lambda wildcards: (
            NEURAL_ENVIRONMENT if jobs.step(wildcards).settings["model"] in NEURAL else ENVIRONMENT
        )
    threads: lambda wildcards: 8 if jobs.step(wildcards).settings["model"] == "pretrained" else 1
    resources:
        mem_mb=sized(2500, space=1),
        runtime=sized(60, pairs=60),
    params:
        python=python,
        model=jobs.setting("model"),
        spelling=jobs.setting("spelling"),
        seed=jobs.setting("seed"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline spell_folds"
        " --space {input.space:q} --pairs {input.pairs:q} --proposers {input.proposers:q}"
        " --download {input.download:q} --model-folder {input.model_folder:q}"
        " --model {params.model:q} --spelling {params.spelling:q} --seed {params.seed:q}"
        " --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"


rule tabulate_spelling:
    """The spelling track's tables."""
    input:
        spaces=jobs.files("spaces"),
        pairs=jobs.files("pairs"),
        ranks=jobs.files("ranks"),
    output:
        update(f"{WORK}/tabulate_spelling/{{key}}/done.json"),
    log:
        f"{LOGS}/tabulate_spelling/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(1000, ranks=5),
        runtime=sized(10, ranks=0.5),
    params:
        python=python,
        description=jobs.setting("description"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline tabulate_spelling"
        " --spaces {input.spaces:q} --pairs {input.pairs:q} --ranks {input.ranks:q}"
        " --description {params.description:q} --label {params.label:q}"
        " --out {output:q} --log {log:q}"
