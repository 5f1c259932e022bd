# Hit Song Science. Describing audio and fitting need third-party files, so they are tracked.


rule hits_download:
    output:
        temp(touch("work/downloaded/{dataset}/{step}")),
    log:
        "work/logs/hits_download/{dataset}/{step}.log",
    benchmark:
        "work/benchmarks/hits_download/{dataset}/{step}.tsv"
    localrule: True
    params:
        stage="hits.download",
        settings=lambda w: Settings(assets=hits_recipes.downloads(datasets[w.dataset], w.step)),
    script:
        "../scripts/stage.py"


rule hits_audio:
    input:
        current("hits_audio"),
        "work/downloaded/{dataset}/audio",
    output:
        features=update("results/hits/{dataset}/audio_features.parquet"),
        receipt=update("results/hits/{dataset}/audio.receipt.json"),
    log:
        "work/logs/hits_audio/{dataset}.log",
    benchmark:
        "work/benchmarks/hits_audio/{dataset}.tsv"
    threads: MOST_THREADS
    params:
        stage="hits.describe",
        recipe=hits_audio_recipe,
        workers=lambda w, threads: threads,
        settings=lambda w: Settings(dataset=datasets[w.dataset]),
    script:
        "../scripts/stage.py"


rule hits_extract:
    input:
        current("hits_extract"),
    output:
        features=update("results/hits/{dataset}/extracted_{table}.parquet"),
        receipt=update("results/hits/{dataset}/extracted_{table}.receipt.json"),
    log:
        "work/logs/hits_extract/{dataset}/{table}.log",
    benchmark:
        "work/benchmarks/hits_extract/{dataset}/{table}.tsv"
    params:
        stage="hits.describe",
        recipe=hits_extract_recipe,
        settings=lambda w: Settings(
            dataset=datasets[w.dataset],
            options=hits_extractors[w.table],
        ),
    script:
        "../scripts/stage.py"


rule hits_fit:
    input:
        current("hits_fit"),
        "work/downloaded/{dataset}/fit",
        hits_fit_inputs,
    output:
        scores=[update(path) for path in HITS_SCORES],
        receipt=update("results/hits/{dataset}/fit.receipt.json"),
    log:
        "work/logs/hits_fit/{dataset}.log",
    benchmark:
        "work/benchmarks/hits_fit/{dataset}.tsv"
    threads: MOST_THREADS
    params:
        stage="hits.fit",
        recipe=hits_fit_recipe,
        workers=lambda w, threads: threads,
        settings=lambda w: Settings(
            dataset=datasets[w.dataset],
            protocol=study.hits,
            tables=hits_tables(w),
        ),
    script:
        "../scripts/stage.py"


rule hits_report:
    input:
        current("hits_report"),
        expand(HITS_SCORES, dataset=datasets),
        [path for one in datasets.values() if one.trials for path in (one.table, one.trials)],
    output:
        [path for name in datasets for path in hits_pages(name)],
    log:
        "work/logs/hits_report.log",
    benchmark:
        "work/benchmarks/hits_report.tsv"
    params:
        stage="hits.report",
        code=code("stages.hits"),
        settings=Settings(
            hits=study.hits.model_dump(),
            parts={name: one.components() for name, one in hits_extractors.items()},
        ),
    script:
        "../scripts/stage.py"


rule hits:
    input:
        rules.hits_report.output,
