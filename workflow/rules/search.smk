rule search_shard:
    """One of the equal parts of a large space's neighbor table."""
    input:
        space=jobs.files("space"),
    output:
        update(f"{WORK}/search_shard/{{key}}/done.json"),
    log:
        f"{LOGS}/search_shard/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 16
    resources:
        mem_mb=with_table(500, lambda wildcards: jobs.step(wildcards).settings["depth"]),
        runtime=minutes(
            10, lambda wildcards, input: min(rows(input.space), 1e6) * megabytes(input) / 5e6
        ),
    params:
        python=python,
        depth=jobs.setting("depth"),
        number=jobs.setting("number"),
        total=jobs.setting("total"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline search_shard"
        " --space {input.space:q}"
        " --depth {params.depth:q} --number {params.number:q} --total {params.total:q}"
        " --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"


rule find_neighbors:
    """The neighbor table: found in one job, or merged from its shards."""
    input:
        space=jobs.files("space"),
        shards=jobs.shards,
    output:
        update(f"{WORK}/find_neighbors/{{key}}-{{depth,[0-9]+}}/done.json"),
    log:
        f"{LOGS}/find_neighbors/{{key}}-{{depth}}.log",
    conda:
        ENVIRONMENT
    threads: 16
    resources:
        mem_mb=with_table(500, lambda wildcards: int(wildcards.depth)),
        runtime=minutes(
            10, lambda wildcards, input: rows(input.space) * megabytes(input.space) / 5e6
        ),
    params:
        python=python,
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline find_neighbors"
        " --space {input.space:q} --shards {input.shards:q}"
        " --label {params.label:q} --depth {wildcards.depth}"
        " --out {output:q} --threads {threads} --log {log:q}"


rule measure_hubness:
    """How unevenly words turn up among each other's neighbors."""
    input:
        space=jobs.files("space"),
        neighbors=jobs.files("neighbors"),
        code=jobs.files("code"),
    output:
        update(f"{WORK}/measure_hubness/{{key}}/done.json"),
    log:
        f"{LOGS}/measure_hubness/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=sized(500, space=2, neighbors=1),
        runtime=sized(10, space=0.2),
    params:
        python=python,
        scalings=jobs.setting("scalings"),
        scaled=jobs.setting("scaled"),
        modules=jobs.setting("modules"),
        keyed_on=jobs.setting("keyed_on"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline measure_hubness"
        " --space {input.space:q} --neighbors {input.neighbors:q} --code {input.code:q}"
        " --scalings {params.scalings:q} --scaled {params.scaled:q}"
        " --modules {params.modules:q}"
        " --keyed-on {params.keyed_on:q} --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"
