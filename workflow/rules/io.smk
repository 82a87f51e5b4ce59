rule fetch:
    """Everything that a later offline run needs."""
    input:
        lambda wildcards: jobs.paths(targets.downloads(jobs.plan)),


checkpoint fetch_files:
    """On the submit host, since nodes are often offline. Unpinned files decide later keys."""
    output:
        update(f"{WORK}/fetch_files/{{key}}/done.json"),
    log:
        f"{LOGS}/fetch_files/{{key}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(600),
        runtime=sized(240),
    params:
        python=python,
        keyed_on=jobs.setting("keyed_on"),
        label=jobs.note("label"),
        location=jobs.secret("location"),
    shell:
        "{params.python} -m derivbench.pipeline fetch_files"
        " --keyed-on {params.keyed_on:q} --label {params.label:q} --location {params.location:q}"
        " --out {output:q} --log {log:q}"


rule fetch_model:
    """Download a pretrained model."""
    output:
        update(f"{WORK}/fetch_model/{{key}}/done.json"),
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
        python=python,
        kind=jobs.setting("kind"),
        name=jobs.setting("name"),
        revision=jobs.setting("revision"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline fetch_model"
        " --kind {params.kind:q} --name {params.name:q} --revision {params.revision:q}"
        " --label {params.label:q}"
        " --out {output:q} --log {log:q}"


checkpoint await_file:
    """A file from one of the user's rules has to be up to date before it is hashed."""
    input:
        jobs.made_file,
    output:
        touch(f"{MADE}/{{name}}"),
    localrule: True
