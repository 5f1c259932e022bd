# Per-clip features, merged into the tracked tables.


for extractor in plan.stale_extractors:
    stage = plan.stages[f"features/{extractor}"]

    rule:
        name:
            f"extract_{extractor}"
        input:
            "{markers}/shifted/{part}",
        output:
            touch(f"{{markers}}/extracted/{extractor}/{{part}}"),
        log:
            f"{{markers}}/logs/extract/{extractor}/{{part}}.log",
        params:
            extractor=extractor,
        shell:
            f"{STEP} extract {{params.extractor}} {{wildcards.part}} {TO_LOG}"

    rule:
        name:
            f"merge_{extractor}"
        input:
            lambda _, name=extractor: extracted(name),
            forcing(stage),
        output:
            outputs(stage),
        log:
            f"work/logs/{stage.name}.log",
        localrule: True
        params:
            stage=stage.name,
        shell:
            RUN_STAGE


if (stage := plan.stages["features/mood-model"]).name in plan.stale:

    rule mood:
        input:
            inputs(stage),
        output:
            outputs(stage),
        log:
            "work/logs/features/mood.log",
        params:
            stage=stage.name,
        shell:
            RUN_STAGE


rule features:
    input:
        receipts("features"),
