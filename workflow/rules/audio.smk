# From the manifest to prepared clips. These run only when the clips or a feature table are stale.


rule acquire:
    input:
        current_clips,
        manifest=ancient(study.data.clips),
    output:
        sources=temp("work/sources.json"),
    log:
        "work/logs/acquire.log",
    benchmark:
        "work/benchmarks/acquire.tsv"
    localrule: True
    params:
        stage="clips.acquire",
        settings=lambda w: Settings(
            entries=sourced,
            recipe=clips_recipe,
            audio=study.audio,
            spleeter=study.handcrafted,
            needed_for=list(stale_tables.values()),
            afresh=clips_forced(),
        ),
    script:
        "../scripts/stage.py"


rule cut:
    input:
        sources="work/sources.json",
    output:
        records=temp("work/cut/{part}.json"),
    log:
        "work/logs/cut/{part}.log",
    benchmark:
        "work/benchmarks/cut/{part}.tsv"
    params:
        stage="clips.cut",
        settings=lambda w: Settings(part=w.part, audio=study.audio, spleeter=study.handcrafted),
    script:
        "../scripts/stage.py"


rule list_clips:
    input:
        manifest=ancient(study.data.clips),
        sources="work/sources.json",
        parts=expand("work/cut/{part}.json", part=parts()),
    output:
        clips=update("results/features/clips.json"),
        receipt=update("results/features/clips.receipt.json"),
    log:
        "work/logs/list_clips.log",
    benchmark:
        "work/benchmarks/list_clips.tsv"
    localrule: True
    params:
        stage="clips.list_clips",
        settings=Settings(allow_missing=study.audio.allow_missing),
    script:
        "../scripts/stage.py"
