# Tables, figures and results/README.md, with captions for `snakemake --report`.


def captioned(path):
    file = Path(path)
    if file.suffix not in (".png", ".csv"):
        return path
    return report(
        path,
        caption=f"../report/{file.stem}.rst",
        category=file.parent.name.title(),
        labels={"name": file.stem},
    )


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
