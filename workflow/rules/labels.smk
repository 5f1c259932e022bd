# From the study's tables to each clip's labels and folds.

from memorability.study.notes import listed_relations


rule label:
    input:
        current("label"),
        study.data.clips,
        study.data.trials or [],
        study.data.first_hearings or [],
        lambda w: clip_list(why_clips_are_stale),
    output:
        labels="results/labels.csv",
        folds="results/folds.csv",
        consistency="results/consistency.csv",
        ceilings="results/ceilings.csv",
    log:
        "work/logs/label.log",
    benchmark:
        "work/benchmarks/label.tsv"
    # It checks the labels, so a bad study should stop here before any long extraction.
    priority: 3
    params:
        stage="labels.label",
        code=code("stages.labels"),
        # Snakemake calls this again just before the job, when the clips have been listed.
        settings=lambda w: Settings(
            data=study.data.model_dump(exclude={"paper", "schedule"}),
            targets=sorted({run.target for run in runs.values()}),
            listed=listed_relations(),
            cv=study.cv.model_dump(),
            seed=study.seed,
        ),
    script:
        "../scripts/stage.py"


rule labels:
    input:
        rules.label.output,
