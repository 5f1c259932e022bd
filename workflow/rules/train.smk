# The model file that `predict` and `compare` load.

from memorability.study.params.runs import baseline
from memorability.resources import project_file

baselines = [baseline(study, runs[name].target) for name in recommended]
melodies = [name for name, options in study.features.items() if options.kind == "melody"]
# The table of lengths was measured on YTMM's clips, and holds for no other study.
is_ytmm = study.audio.source == "released" or (
    checksums.checksum(Path(study.data.clips))
    == checksums.checksum(project_file("data/ytmm/clips.csv"))
)


rule train:
    input:
        current("train"),
        labels="results/labels.csv",
        folds="results/folds.csv",
        features=sorted({file for name in recommended for file in features_of(name)}),
        melody=expand("results/features/{table}.parquet", table=melodies[:1]),
        checks=expand("results/analysis/{experiment}.json", experiment=recommended),
        predictions=expand("results/predictions/{name}.csv", name=recommended + baselines),
        lengths=[os.path.relpath(project_file("results/short_audio.csv"))] * is_ytmm,
        sources=own_files(),
    output:
        model="results/model/model.safetensors",
    log:
        "work/logs/train.log",
    benchmark:
        "work/benchmarks/train.tsv"
    threads: one_core()
    params:
        stage="train.train",
        code=[model_code("train", name) for name in recommended],
        settings=Settings(params=study.model_dump(exclude={"hits": True, "audio": {"cookies"}})),
    script:
        "../scripts/stage.py"
