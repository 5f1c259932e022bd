# Per-clip features, merged into the tracked tables.


def extracted(name):
    """Markers are this run's own, so a job on a cluster node cannot name them."""
    if not workflow.is_main_process:
        return []
    parts = count_parts()
    return [f"{MARKERS}/extracted/{name}/{index}of{parts}" for index in range(parts)]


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
            STEP + " extract {params.extractor} {wildcards.part}" + TO_LOG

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
