# From labels and feature tables to predictions, checks and SHAP values.


rule cross_validate:
    input:
        current("cross_validate"),
        labels="results/labels.csv",
        folds="results/folds.csv",
        features=lambda w: features_of(w.experiment),
    output:
        predictions="results/predictions/{experiment}.csv",
    log:
        "work/logs/cross_validate/{experiment}.log",
    benchmark:
        "work/benchmarks/cross_validate/{experiment}.tsv"
    # The longest jobs start first, so that no core waits at the end.
    priority: lambda w: runs[w.experiment].pitch_shift + folds_are_slow(w.experiment)
    threads: lambda w: MOST_THREADS if folds_are_slow(w.experiment) else one_core()
    params:
        stage="models.predict",
        code=lambda w: model_code("models.predict", w.experiment),
        workers=lambda w, threads: threads if folds_are_slow(w.experiment) else 1,
        settings=lambda w: Settings(run=runs[w.experiment].model_dump(), seed=study.seed),
    script:
        "../scripts/stage.py"


rule audit:
    input:
        current("audit"),
        labels="results/labels.csv",
        folds="results/folds.csv",
        by_clip="results/features/handcrafted.parquet",
        by_window="results/features/handcrafted_windows.parquet",
    output:
        audit="results/analysis/audit_{experiment}.csv",
    log:
        "work/logs/audit/{experiment}.log",
    benchmark:
        "work/benchmarks/audit/{experiment}.tsv"
    priority: 1
    threads: one_core()
    params:
        stage="models.audit",
        code=lambda w: model_code("models.audit", w.experiment),
        settings=lambda w: Settings(
            run=runs[w.experiment].model_dump(),
            sweep=study.selection.sweep,
            extra_splits=study.audit.extra_splits,
            seed=study.seed,
        ),
    script:
        "../scripts/stage.py"


rule explain:
    input:
        current("explain"),
        labels="results/labels.csv",
        folds="results/folds.csv",
        features=lambda w: features_of(study.explain.experiment),
    output:
        shap="results/analysis/shap_values.csv",
    log:
        "work/logs/explain.log",
    benchmark:
        "work/benchmarks/explain.tsv"
    threads: one_core()
    params:
        stage="models.explain",
        code=lambda w: model_code("models.explain", study.explain.experiment),
        settings=lambda w: Settings(
            run=runs[study.explain.experiment].model_dump(),
            background=study.explain.background,
            seed=study.seed,
        ),
    script:
        "../scripts/stage.py"


use rule explain as explain_also with:
    input:
        current("explain_also"),
        labels="results/labels.csv",
        folds="results/folds.csv",
        features=lambda w: features_of(w.experiment),
    output:
        shap="results/analysis/shap_values_{experiment}.csv",
    log:
        "work/logs/explain/{experiment}.log",
    benchmark:
        "work/benchmarks/explain/{experiment}.tsv"
    params:
        code=lambda w: model_code("models.explain", w.experiment),
        settings=lambda w: Settings(
            run=runs[w.experiment].model_dump(),
            background=study.explain.background,
            seed=study.seed,
        ),


rule check:
    input:
        current("check"),
        labels="results/labels.csv",
        folds="results/folds.csv",
        features=lambda w: features_of(w.experiment),
        predictions="results/predictions/{experiment}.csv",
    output:
        checks="results/analysis/{experiment}.json",
    log:
        "work/logs/check/{experiment}.log",
    benchmark:
        "work/benchmarks/check/{experiment}.tsv"
    threads: one_core()
    params:
        stage="models.check",
        code=lambda w: model_code("models.check", w.experiment),
        settings=lambda w: Settings(
            run=runs[w.experiment].model_dump(),
            permutations=study.best.permutations,
            seed=study.seed,
        ),
    script:
        "../scripts/stage.py"


rule models:
    input:
        expand("results/predictions/{experiment}.csv", experiment=runs),
        expand("results/analysis/audit_{experiment}.csv", experiment=study.audit.experiments),
        expand("results/analysis/{experiment}.json", experiment=recommended),
        ["results/analysis/shap_values.csv"] if study.explain.experiment else [],
        expand("results/analysis/shap_values_{experiment}.csv", experiment=study.explain.also),
        ["results/model/model.safetensors"] if recommended else [],
