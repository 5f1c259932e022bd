# Hit Song Science: one rule a stage of `memorability.graph.hits`.

from memorability.graph.hits import downloads_clips

for stage in runnable("hits"):

    rule:
        name:
            rule_name(stage)
        input:
            inputs(stage),
        output:
            outputs(stage),
        log:
            f"work/logs/{stage.name}.log",
        # This job fetches the released clips, and a cluster's nodes may have no network.
        localrule: downloads_clips(plan.params, stage)
        threads: claimed_cores(stage)
        params:
            stage=stage.name,
            cores=usable_cores(stage),
        shell:
            RUN_ON_CORES


rule hits:
    input:
        receipts("hits"),
