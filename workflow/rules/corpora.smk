rule export_repository:
    """On the submit host, since nodes are often offline."""
    output:
        update(f"{WORK}/export_repository/{{key}}/done.json"),
    log:
        f"{LOGS}/export_repository/{{key}}.log",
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
        repository=jobs.secret("repository"),
    shell:
        "{params.python} -m derivbench.pipeline export_repository"
        " --keyed-on {params.keyed_on:q} --label {params.label:q}"
        " --repository {params.repository:q}"
        " --out {output:q} --log {log:q}"


rule collect_files:
    """The files that a glob matches, as a folder of links."""
    output:
        update(f"{WORK}/collect_files/{{key}}/done.json"),
    log:
        f"{LOGS}/collect_files/{{key}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(600),
        runtime=sized(60),
    params:
        python=python,
        keyed_on=jobs.setting("keyed_on"),
        pattern=jobs.note("pattern"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline collect_files"
        " --keyed-on {params.keyed_on:q} --pattern {params.pattern:q} --label {params.label:q}"
        " --out {output:q} --log {log:q}"


rule extract_text:
    """All parts of a corpus as one file, which shards can divide."""
    input:
        corpus=jobs.files("corpus"),
    output:
        update(f"{WORK}/extract_text/{{key}}/done.json"),
    log:
        f"{LOGS}/extract_text/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(800, corpus=0.5),
        runtime=minutes(10, lambda wildcards, input: megabytes(input) / 100),
    params:
        python=python,
        reading=jobs.setting("reading"),
        formats=named_formats,
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline extract_text"
        " --corpus {input.corpus:q} --reading {params.reading:q} {params.formats:q}"
        " --label {params.label:q}"
        " --out {output:q} --log {log:q}"


rule lemmatize_shard:
    """One of the equal parts of a text. Spaces from the same corpus share them."""
    input:
        text=jobs.files("text"),
        model=jobs.files("model"),
    output:
        update(f"{WORK}/lemmatize_shard/{{key}}/done.json"),
    log:
        f"{LOGS}/lemmatize_shard/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(3000),
        runtime=minutes(10, lemmatizer_minutes),
    params:
        python=python,
        lemmatizing=jobs.setting("lemmatizing"),
        number=jobs.setting("number"),
        total=jobs.setting("total"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline lemmatize_shard"
        " --text {input.text:q} --model {input.model:q}"
        " --lemmatizing {params.lemmatizing:q} --number {params.number} --total {params.total}"
        " --label {params.label:q}"
        " --out {output:q} --log {log:q}"


checkpoint train_space:
    """A checkpoint, since later keys follow from the vectors, which differ each time."""
    input:
        corpus=jobs.files("corpus"),
        model=jobs.files("model"),
        lemmatized=jobs.files("lemmatized"),
    output:
        update(f"{RESULTS}/vectors/train_space/{{key}}/done.json"),
    log:
        f"{LOGS}/train_space/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 16
    resources:
        mem_mb=lambda wildcards, input, attempt: int(6000 + 400 * megabytes(input) ** 0.5) * attempt,
        runtime=minutes(20, lambda wildcards, input: megabytes(input) / 2),
    params:
        python=python,
        training=jobs.setting("training"),
        formats=named_formats,
        published=jobs.note("published"),
        label=jobs.note("label"),
    shell:
        "{params.python} -m derivbench.pipeline train_space"
        " --corpus {input.corpus:q} --model {input.model:q} --lemmatized {input.lemmatized:q}"
        " --training {params.training:q} {params.formats:q} --published {params.published:q}"
        " --label {params.label:q}"
        " --out {output:q} --threads {threads} --log {log:q}"
