"""Per-clip features, merged into the tracked tables."""


def extracted(name):
    """Markers are this run's own, so a job on a cluster node cannot name them."""
    if not workflow.is_main_process:
        return []
    parts = count_parts()
    return [f"{MARKERS}/extracted/{name}/{index}of{parts}" for index in range(parts)]


for stage in runnable("features"):
    extractor = stage.arguments[0]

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
        localrule: True
        input:
            lambda _, name=extractor: extracted(name),
        output:
            [update(path) for path in outputs(stage)],
        log:
            f"work/logs/{stage.name}.log",
        params:
            stage=stage.name,
        shell:
            RUN_STAGE


rule features:
    input:
        receipts("features"),
