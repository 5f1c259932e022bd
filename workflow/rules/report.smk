# Tables, figures and results/README.md, with captions for `snakemake --report`.

from memorability.report.contents import has_recipe

# These jobs are quick, so each simply depends on everything before it.
analysis = dict(
    labels="results/labels.csv",
    folds="results/folds.csv",
    consistency="results/consistency.csv",
    ceilings="results/ceilings.csv",
    predictions=expand("results/predictions/{experiment}.csv", experiment=runs),
    audits=expand("results/analysis/audit_{experiment}.csv", experiment=study.audit.experiments),
    checks=expand("results/analysis/{experiment}.json", experiment=recommended),
    shap=["results/analysis/shap_values.csv"] if study.explain.experiment else [],
    more_shap=expand(
        "results/analysis/shap_values_{experiment}.csv", experiment=study.explain.also
    ),
    handcrafted=["results/features/handcrafted.parquet"] if has_recipe(study) else [],
    mood=["results/features/mood.json"] if has_recipe(study) else [],
)
report_settings = study.model_dump(exclude={"hits": True, "audio": {"cookies"}})
report_code = code("stages.report", *(f"report.{item.module}" for item in items))


rule tables:
    input:
        current("tables"),
        study.data.tables(),
        **analysis,
    output:
        written=report_files("tables", ".csv", ".md", ".tex"),
        metrics="results/metrics.json",
    log:
        "work/logs/tables.log",
    benchmark:
        "work/benchmarks/tables.tsv"
    params:
        stage="report.tables",
        code=report_code,
        settings=Settings(params=report_settings),
    script:
        "../scripts/stage.py"


rule figures:
    input:
        current("figures"),
        study.data.tables(),
        **analysis,
        tables=rules.tables.output.written,
    output:
        written=report_files("figures", ".png", ".pdf"),
    log:
        "work/logs/figures.log",
    benchmark:
        "work/benchmarks/figures.tsv"
    params:
        stage="report.figures",
        code=report_code,
        settings=Settings(params=report_settings),
    script:
        "../scripts/stage.py"


rule page:
    input:
        current("page"),
        study.data.tables(),
        rules.figures.output,
        **analysis,
        tables=rules.tables.output.written,
        sections=expand("results/hits/{dataset}/summary.md", dataset=datasets),
    output:
        page="results/README.md",
    log:
        "work/logs/page.log",
    benchmark:
        "work/benchmarks/page.tsv"
    params:
        stage="report.page",
        # Captions count by content, wherever the package is installed.
        code=[report_code, *(checksums.checksum(item.caption_file) for item in items)],
        settings=Settings(params=report_settings),
    script:
        "../scripts/stage.py"


rule pages:
    input:
        rules.tables.output,
        rules.figures.output,
        rules.page.output,
