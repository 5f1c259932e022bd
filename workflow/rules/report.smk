# Tables, figures and results/README.md, with captions for `snakemake --report`.


for stage in plan.group("report"):

    rule:
        name:
            rule_name(stage)
        input:
            inputs(stage),
        output:
            [captioned(path) for path in outputs(stage)],
        log:
            f"work/logs/{stage.name}.log",
        params:
            stage=stage.name,
        shell:
            RUN_STAGE


rule pages:
    input:
        receipts("report"),
