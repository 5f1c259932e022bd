# From prepared clips to the tracked feature tables, and the mood part that one of them uses.


rule plan:
    input:
        current_table,
        lambda w: clip_list(lambda: why_table_is_stale(w.table)),
    output:
        plan=temp("work/plans/{table}.json"),
    log:
        "work/logs/plan/{table}.log",
    benchmark:
        "work/benchmarks/plan/{table}.tsv"
    localrule: True
    params:
        stage="features.plan",
        settings=lambda w: Settings(
            name=w.table,
            clips="results/features/clips.json",
            receipt=f"results/features/{w.table}.receipt.json",
            options=study.extractors[w.table],
            engine=study.audio.rubberband,
            afresh=table_forced(w.table),
        ),
    script:
        "../scripts/stage.py"


rule extract:
    input:
        plan="work/plans/{table}.json",
    output:
        temp(touch("work/extracted/{table}/{part}")),
    log:
        "work/logs/extract/{table}/{part}.log",
    benchmark:
        "work/benchmarks/extract/{table}/{part}.tsv"
    params:
        stage="features.extract",
        settings=lambda w: Settings(
            name=w.table,
            part=w.part,
            options=study.extractors[w.table],
            audio=study.audio,
        ),
    script:
        "../scripts/stage.py"


# The costly extractors have rules of their own, to be given a cluster's GPUs and time.
use rule extract as extract_handcrafted with:
    wildcard_constraints:
        table="handcrafted",


use rule extract as extract_transformer with:
    wildcard_constraints:
        table="transformer",


use rule extract as extract_whisper with:
    wildcard_constraints:
        table="whisper",


ruleorder: extract_handcrafted > extract_transformer > extract_whisper > extract


rule merge:
    input:
        expand("work/extracted/{{table}}/{part}", part=parts()),
        plan="work/plans/{table}.json",
    output:
        table=update("results/features/{table}.parquet"),
        receipt=update("results/features/{table}.receipt.json"),
    log:
        "work/logs/merge/{table}.log",
    benchmark:
        "work/benchmarks/merge/{table}.tsv"
    localrule: True
    params:
        stage="features.merge",
        settings=lambda w: Settings(
            name=w.table, options=study.extractors[w.table], audio=study.audio
        ),
    script:
        "../scripts/stage.py"


rule ready_made:
    input:
        current("ready_made"),
        study.data.clips,
        lambda w: study.ready_made[w.given].file,
    output:
        table="results/features/{given}.parquet",
    log:
        "work/logs/ready_made/{given}.log",
    benchmark:
        "work/benchmarks/ready_made/{given}.tsv"
    wildcard_constraints:
        given=one_of(study.ready_made),
    params:
        stage="ready_made.store",
        code=code("stages.ready_made"),
        settings=lambda w: Settings(
            options=study.ready_made[w.given].model_dump(),
            data=study.data.model_dump(include={"name", "clips", "group", "ratings"}),
        ),
    script:
        "../scripts/stage.py"


rule mood:
    input:
        current("mood"),
    output:
        mood=update("results/features/mood.json"),
        receipt=update("results/features/mood.receipt.json"),
    log:
        "work/logs/mood.log",
    benchmark:
        "work/benchmarks/mood.tsv"
    localrule: True
    params:
        stage="mood.fit",
        recipe=lambda w: recipes.mood_recipe(study.handcrafted),
        settings=lambda w: Settings(options=study.handcrafted),
    script:
        "../scripts/stage.py"


rule features:
    input:
        expand("results/features/{table}.parquet", table=study.extractors | study.ready_made),
        expand("results/features/{name}.receipt.json", name=[*study.extractors, "clips"]),
        rules.mood.output if "handcrafted" in study.features else [],
