# These rules copy a stage's files to their fixed names. They are marked `update`, so that earlier
# results stay until the new ones are whole, and a user's own file is never deleted.


rule publish_tables:
    input:
        made=jobs.made(parts.tables),
        meanwhile=jobs.meanwhile(parts.tables),
    output:
        [update(f"{RESULTS}/{name}") for name in table_files()],
    log:
        f"{LOGS}/publish_results/tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=python,
        publication=jobs.publication(parts.tables),
    shell:
        "{params.python} -m derivbench.pipeline publish_results --made {input.made:q}"
        " --publication {params.publication:q} --log {log:q}"


use rule publish_tables as publish_report with:
    input:
        made=jobs.made(parts.report),
        tables=ancient(f"{RESULTS}/run.json"),
    output:
        page=report(
            update(f"{RESULTS}/report.html"),
            caption="../report/page.rst",
            category="Results",
            labels={"file": "report"},
        ),
        workbook=report(
            update(f"{RESULTS}/tables/tables.xlsx"),
            caption="../report/workbook.rst",
            category="Results",
            labels={"file": "workbook"},
        ),
    log:
        f"{LOGS}/publish_results/report.log",
    localrule: True
    params:
        python=python,
        publication=jobs.publication(parts.report),


use rule publish_tables as publish_optional with:
    input:
        made=jobs.made(parts.optional),
        meanwhile=jobs.meanwhile(parts.optional),
    output:
        update(f"{RESULTS}/tables/{{table}}.tsv"),
    log:
        f"{LOGS}/publish_results/tables/{{table}}.log",
    wildcard_constraints:
        table=one_of(parts.OPTIONAL_TABLES),
    localrule: True
    params:
        python=python,
        publication=jobs.publication(parts.optional),


use rule publish_tables as publish_folds with:
    input:
        made=jobs.made(parts.folds),
    output:
        update(f"{RESULTS}/folds/{{dataset}}/{{space}}.parquet"),
    log:
        f"{LOGS}/publish_results/folds/{{dataset}}/{{space}}.log",
    wildcard_constraints:
        dataset=one_of(plan.config.datasets),
        space=one_of(plan.config.spaces),
    localrule: True
    params:
        python=python,
        publication=jobs.publication(parts.folds),


use rule publish_tables as publish_vectors with:
    input:
        made=jobs.made(parts.vectors),
    output:
        update(f"{RESULTS}/vectors/{{file}}"),
    log:
        f"{LOGS}/publish_results/vectors/{{file}}.log",
    wildcard_constraints:
        file=one_of(targets.vector_file(plan, name) for name in targets.trainable(plan)),
    localrule: True
    params:
        python=python,
        publication=jobs.publication(parts.vectors),
