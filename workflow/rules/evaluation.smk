rule rank_answers:
    """Train the selected methods of one module on all folds, and rank the answers."""
    input:
        space=jobs.files("space"),
        pairs=jobs.files("pairs"),
        neighbors=jobs.files("neighbors"),
        predicted=jobs.files("predicted"),
        code=jobs.files("code"),
    output:
        update(f"{WORK}/rank_answers/{{key}}/done.json"),
    log:
        f"{LOGS}/rank_answers/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=sized(600, space=3, neighbors=1, pairs=100),
        runtime=minutes(
            30, lambda wildcards, input: megabytes(input.space) * megabytes(input.pairs) / 2
        ),
    params:
        python=python,
        methods=jobs.setting("methods"),
        scalings=jobs.setting("scalings"),
        modules=jobs.setting("modules"),
        seed=jobs.setting("seed"),
        training_pairs=jobs.setting("training_pairs"),
        keyed_on=jobs.setting("keyed_on"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline rank_answers"
        " --space {input.space:q} --pairs {input.pairs:q} --neighbors {input.neighbors:q}"
        " --predicted {input.predicted:q} --code {input.code:q}"
        " --methods {params.methods:q} --scalings {params.scalings:q}"
        " --modules {params.modules:q} --seed {params.seed:q} --keyed-on {params.keyed_on:q}"
        " --training-pairs {params.training_pairs:q} --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"


rule rank_letters:
    """The control: the same pairs, folds and candidates, with vectors made from letters alone."""
    input:
        space=jobs.files("space"),
        pairs=jobs.files("pairs"),
        code=jobs.files("code"),
    output:
        update(f"{WORK}/rank_letters/{{key}}/done.json"),
    log:
        f"{LOGS}/rank_letters/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=with_letters(500),
        runtime=minutes(
            15, lambda wildcards, input: rows(input.space) * megabytes(input.pairs) / 10_000
        ),
    params:
        python=python,
        methods=jobs.setting("methods"),
        modules=jobs.setting("modules"),
        seed=jobs.setting("seed"),
        keyed_on=jobs.setting("keyed_on"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline rank_letters"
        " --space {input.space:q} --pairs {input.pairs:q} --code {input.code:q}"
        " --methods {params.methods:q} --modules {params.modules:q} --seed {params.seed:q}"
        " --keyed-on {params.keyed_on:q} --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"
