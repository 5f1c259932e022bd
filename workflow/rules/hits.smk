"""Hit Song Science: one rule a stage of `memorability.graph.hits`."""

for stage in runnable("hits"):

    rule:
        name:
            stage.name.replace("/", "_")
        input:
            inputs(stage),
        output:
            [update(path) for path in outputs(stage)],
        log:
            f"work/logs/{stage.name}.log",
        params:
            stage=stage.name,
        shell:
            RUN_STAGE


rule hits:
    input:
        receipts("hits"),
