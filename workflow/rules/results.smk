rule tables:
    """The predictions and the tables, without the report."""
    input:
        expand(f"{RESULTS}/{{name}}", name=TABLES),


rule sweep:
    """BestAdd's k against the scaling's k."""
    input:
        rules.all.input,
        f"{RESULTS}/tables/sweep.tsv",


rule tabulate_results:
    input:
        **stages.ranks_input(plan.batches),
        hubness=[f"{WORK}/hubness/{space}.json" for space in plan.spaces],
    output:
        [update(f"{RESULTS}/{name}") for name in TABLES if name != "run.json"],
        described=update(f"{RESULTS}/run.json"),
    log:
        f"{LOGS}/tabulate_results.log",
    conda:
        ENVIRONMENT
    threads: 3
    resources:
        mem_mb=sized(700, ranks=5),
        runtime=sized(10, ranks=0.05),
    params:
        job=job("tabulate_results", stages.tables_settings),
        launch=launch,
    shell:
        COMMAND


rule tabulate_sweep:
    input:
        **stages.ranks_input(["sweep"]),
    output:
        table=update(f"{RESULTS}/tables/sweep.tsv"),
    log:
        f"{LOGS}/tabulate_sweep.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(700, ranks=5),
        runtime=sized(10, ranks=0.05),
    params:
        job=job("tabulate_sweep", stages.sweep_settings),
        launch=launch,
    shell:
        COMMAND


rule write_report:
    input:
        tables=rules.tables.input,
        pairs=stages.ranks_input([])["pairs"],
        extras=stages.extras,
    output:
        [
            report(
                update(f"{RESULTS}/figures/{name}.png"),
                caption=f"../report/{name.partition('/')[0]}.rst",
                category="Figures",
                labels=dict(zip(["plot", "of"], name.split("/", 1))),
            )
            for name in stages.figures()
        ],
        [update(f"{RESULTS}/figures/{name}.pdf") for name in stages.figures()],
        workbook=report(
            update(f"{RESULTS}/tables/tables.xlsx"),
            caption="../report/workbook.rst",
            category="Results",
            labels={"file": "workbook"},
        ),
        page=report(
            update(f"{RESULTS}/report.html"),
            caption="../report/page.rst",
            category="Results",
            labels={"file": "report"},
        ),
    log:
        f"{LOGS}/write_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sized(900, tables=3),
        runtime=sized(15, tables=0.1),
    params:
        job=job("write_report", stages.report_settings),
        launch=launch,
    shell:
        COMMAND
