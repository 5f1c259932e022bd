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
        priority: 1 if stage.name.endswith(("_ps", "-audit")) else 0
        threads: share_of_cores
        params:
            stage=stage.name,
        shell:
            RUN_STAGE


rule labels:
    input:
        receipts("labels"),


rule models:
    input:
        receipts("models"),
