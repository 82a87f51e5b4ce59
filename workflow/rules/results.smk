rule tables:
    """The predictions and the tables, without the report."""
    input:
        f"{RESULTS}/run.json",
        FOLDS,
        VECTORS,


rule sweep:
    """BestAdd's k against the scaling's k."""
    input:
        rules.all.input,
        f"{RESULTS}/tables/sweep.tsv",


rule curves:
    """The scores with fewer training pairs."""
    input:
        rules.all.input,
        f"{RESULTS}/tables/learning.tsv",


rule repeats:
    """The scores with other seeds for the folds, and for the training of spaces."""
    input:
        rules.all.input,
        f"{RESULTS}/tables/repeats.tsv",


rule tabulate_results:
    """The predictions and all tables."""
    input:
        spaces=jobs.files("spaces"),
        pairs=jobs.files("pairs"),
        ranks=jobs.files("ranks"),
        letters=jobs.files("letters"),
        hubness=jobs.files("hubness"),
    output:
        update(f"{WORK}/tabulate_results/{{key}}/done.json"),
    log:
        f"{LOGS}/tabulate_results/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 3
    resources:
        mem_mb=sized(700, spaces=1, ranks=5),
        runtime=sized(10, ranks=0.05),
    params:
        python=python,
        description=jobs.setting("description"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline tabulate_results"
        " --spaces {input.spaces:q} --pairs {input.pairs:q} --ranks {input.ranks:q}"
        " --letters {input.letters:q} --hubness {input.hubness:q}"
        " --description {params.description:q} --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"


rule tabulate_sweep:
    """The sweep's table."""
    input:
        spaces=jobs.files("spaces"),
        pairs=jobs.files("pairs"),
        ranks=jobs.files("ranks"),
    output:
        update(f"{WORK}/tabulate_sweep/{{key}}/done.json"),
    log:
        f"{LOGS}/tabulate_sweep/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(700, ranks=5),
        runtime=sized(10, ranks=0.05),
    params:
        python=python,
        description=jobs.setting("description"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline tabulate_sweep"
        " --spaces {input.spaces:q} --pairs {input.pairs:q} --ranks {input.ranks:q}"
        " --description {params.description:q} --label {params.label:q}"
        " --out {output:q} --log {log:q}"


rule tabulate_curves:
    """The learning curves' table."""
    input:
        spaces=jobs.files("spaces"),
        pairs=jobs.files("pairs"),
        ranks=jobs.files("ranks"),
    output:
        update(f"{WORK}/tabulate_curves/{{key}}/done.json"),
    log:
        f"{LOGS}/tabulate_curves/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(700, ranks=5),
        runtime=sized(10, ranks=0.05),
    params:
        python=python,
        description=jobs.setting("description"),
        sizes=jobs.setting("sizes"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline tabulate_curves"
        " --spaces {input.spaces:q} --pairs {input.pairs:q} --ranks {input.ranks:q}"
        " --description {params.description:q} --sizes {params.sizes:q}"
        " --label {params.label:q}"
        " --out {output:q} --log {log:q}"


rule tabulate_repeats:
    """The repeats' scores, and their spread."""
    input:
        spaces=jobs.files("spaces"),
        pairs=jobs.files("pairs"),
        ranks=jobs.files("ranks"),
    output:
        update(f"{WORK}/tabulate_repeats/{{key}}/done.json"),
    log:
        f"{LOGS}/tabulate_repeats/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(700, ranks=5),
        runtime=sized(10, ranks=0.05),
    params:
        python=python,
        description=jobs.setting("description"),
        seeds=jobs.setting("seeds"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline tabulate_repeats"
        " --spaces {input.spaces:q} --pairs {input.pairs:q} --ranks {input.ranks:q}"
        " --description {params.description:q} --seeds {params.seeds:q}"
        " --label {params.label:q}"
        " --out {output:q} --log {log:q}"


rule write_report:
    """The report, the figures, the workbook and the files for a paper."""
    input:
        tables=jobs.files("tables"),
        optional=jobs.files("optional"),
    output:
        update(f"{WORK}/write_report/{{key}}/done.json"),
    log:
        f"{LOGS}/write_report/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(900, tables=3),
        runtime=sized(15, tables=0.1),
    params:
        python=python,
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline write_report"
        " --tables {input.tables:q} --optional {input.optional:q}"
        " --label {params.label:q}"
        " --out {output:q} --log {log:q}"
