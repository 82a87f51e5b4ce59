checkpoint embed_words:
    """Make a space with a pretrained encoder."""
    input:
        words=jobs.files("words"),
        download=jobs.files("download"),
        model_folder=jobs.files("model_folder"),
    output:
        update(f"{RESULTS}/vectors/embed_words/{{key}}/done.json"),
    log:
        f"{LOGS}/embed_words/{{key}}.log",
    conda:
        NEURAL_ENVIRONMENT
    threads: 16
    resources:
        mem_mb=sized(4000),
        runtime=sized(120),
    params:
        python=python,
        encoder=jobs.setting("encoder"),
        published=jobs.note("published"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline embed_words"
        " --words {input.words:q} --download {input.download:q}"
        " --model-folder {input.model_folder:q}"
        " --encoder {params.encoder:q} --published {params.published:q} --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"


checkpoint store_space:
    """A checkpoint, since the number of rows decides how the neighbor table is sharded."""
    input:
        vectors=jobs.files("vectors"),
        beside=jobs.files("beside"),
        trained=jobs.files("trained"),
        words=jobs.files("words"),
        counts=jobs.files("counts"),
    output:
        update(f"{WORK}/store_space/{{key}}/done.json"),
    log:
        f"{LOGS}/store_space/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=sized(700, vectors=1.5, beside=1.5, trained=1.5),
        runtime=sized(10, vectors=0.01, beside=0.01, trained=0.01),
    params:
        python=python,
        reading=jobs.setting("reading"),
        keyed_on=jobs.setting("keyed_on"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline store_space"
        " --vectors {input.vectors:q} --beside {input.beside:q} --trained {input.trained:q}"
        " --words {input.words:q} --counts {input.counts:q}"
        " --reading {params.reading:q} --keyed-on {params.keyed_on:q} --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"


rule choose_candidates:
    """Mark the rows that compete."""
    input:
        space=jobs.files("space"),
        words=jobs.files("words"),
    output:
        update(f"{WORK}/choose_candidates/{{key}}/done.json"),
    log:
        f"{LOGS}/choose_candidates/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(1000, space=0.2),
        runtime=sized(10, space=0.01),
    params:
        python=python,
        wanted=jobs.setting("wanted"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline choose_candidates"
        " --space {input.space:q} --words {input.words:q}"
        " --wanted {params.wanted:q} --label {params.label:q}"
        " --out {output:q} --log {log:q}"


rule narrow_space:
    """Put a space on equal terms with the others of its language."""
    input:
        spaces=jobs.files("spaces"),
    output:
        update(f"{WORK}/narrow_space/{{key}}/done.json"),
    log:
        f"{LOGS}/narrow_space/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(700, spaces=2),
        runtime=sized(10, spaces=0.01),
    params:
        python=python,
        which=jobs.setting("which"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline narrow_space"
        " --spaces {input.spaces:q}"
        " --which {params.which:q} --label {params.label:q}"
        " --out {output:q} --log {log:q}"
