# From labels and tracked features to predictions, checks, SHAP values and the trained model.

for stage in [*plan.group("labels"), *plan.group("models")]:

    rule:
        name:
            rule_name(stage)
        input:
            inputs(stage),
        output:
            outputs(stage),
        log:
            f"work/logs/{stage.name}.log",
        # The longest jobs start first, so that no core waits at the end.
        priority: 2 if stage.parallel else int(stage.name.endswith(("_ps", "-audit")))
        threads: claimed_cores(stage)
        params:
            stage=stage.name,
            cores=usable_cores(stage),
        shell:
            RUN_ON_CORES


rule labels:
    input:
        receipts("labels"),


rule models:
    input:
        receipts("models"),
