# Studies of the product itself, whose code is in workflow/scripts/measurements. All are tracked.

BOARD, SECOND = "results/leaderboard", "results/leaderboard/musifeast"
CLAIMS = {"models": "model_claims", "hits": "hits_claims", "listeners": "listener_claims"}
recipe_tables = sorted({table for name in recommended for table in runs[name].tables})
# Chosen by name, so no import shows them.
described_by = ["models.gp", "features.encoder", "features.networks.whisper", "features.melody"]
board_code = [*described_by, "features.musicnn", "features.networks.stock", "audio.full_band"]
board_code += [
    f"features.{kind}" for kind in ("filters", "handcrafted", "convnet", "mfcc", "chroma")
]


rule simulate_claims:
    input:
        current("simulate_claims"),
    output:
        out=update("results/claims/parts/{claims}.csv"),
        receipt=update("results/claims/parts/{claims}.receipt.json"),
    log:
        "work/logs/simulate_claims/{claims}.log",
    benchmark:
        "work/benchmarks/simulate_claims/{claims}.tsv"
    wildcard_constraints:
        claims=one_of(CLAIMS),
    params:
        stage=lambda w: f"measurements.{CLAIMS[w.claims]}.measure",
        recipe=lambda w: Recipe({}, [f"measurements.{CLAIMS[w.claims]}"]),
    script:
        "../scripts/stage.py"


rule claims:
    input:
        current("claims"),
        parts=expand("results/claims/parts/{claims}.csv", claims=CLAIMS),
    output:
        table="results/claims/claims.csv",
        page="results/claims/README.md",
    log:
        "work/logs/claims.log",
    benchmark:
        "work/benchmarks/claims.tsv"
    params:
        stage="measurements.claims.join",
        code=lambda w: code("measurements.claims"),
        settings=Settings(),
    script:
        "../scripts/stage.py"


held_out = dict(
    labels="results/labels.csv", folds="results/folds.csv", features=tables_of(*recipe_tables)
)


rule short_audio:
    input:
        on_request("short_audio", held_out),
    output:
        table=update("results/short_audio.csv"),
        receipt=update("results/short_audio.receipt.json"),
    log:
        "work/logs/short_audio.log",
    benchmark:
        "work/benchmarks/short_audio.tsv"
    params:
        stage="measurements.short_audio.short_audio",
        recipe=measured("short_audio", described_by, held_out),
        settings=Settings(params=study),
    script:
        "../scripts/stage.py"


scored = held_out | dict(
    model="results/model/model.safetensors", predictions="results/predictions/best_recognition.csv"
)


rule unlike_audio:
    input:
        on_request("unlike_audio", scored),
    output:
        table=update("results/unlike_audio.csv"),
        receipt=update("results/unlike_audio.receipt.json"),
    log:
        "work/logs/unlike_audio.log",
    benchmark:
        "work/benchmarks/unlike_audio.tsv"
    params:
        stage="measurements.unlike_audio.unlike_audio",
        recipe=measured("unlike_audio", described_by, scored),
        settings=Settings(music=Path(os.environ.get("MEMORABILITY_TESTDATA", ""), "music")),
    script:
        "../scripts/stage.py"


ours = dict(features=tables_of("melody", "handcrafted", "convnet", "transformer", "mfcc", "chroma"))


rule try_on_ytmm:
    input:
        on_request("try_on_ytmm", ours),
    output:
        predictions=update(f"{BOARD}/predictions.csv"),
        layers=update(f"{BOARD}/layers.csv"),
        about=update(f"{BOARD}/about.json"),
        costs=update(f"{BOARD}/costs.csv"),
        receipt=update(f"{BOARD}/predictions.receipt.json"),
    log:
        "work/logs/try_on_ytmm.log",
    benchmark:
        "work/benchmarks/try_on_ytmm.tsv"
    params:
        stage="measurements.leaderboard.ytmm",
        recipe=measured("leaderboard.ytmm", board_code, ours, *study.data.tables()),
    script:
        "../scripts/stage.py"


shipped = dict(features=tables_of("whisper", "melody"))


rule try_on_musifeast:
    input:
        on_request("try_on_musifeast", shipped),
    output:
        predictions=update(f"{SECOND}/predictions.csv"),
        layers=update(f"{SECOND}/layers.csv"),
        about=update(f"{SECOND}/about.json"),
        crossed=update(f"{SECOND}/crossed.csv"),
        receipt=update(f"{SECOND}/predictions.receipt.json"),
    log:
        "work/logs/try_on_musifeast.log",
    benchmark:
        "work/benchmarks/try_on_musifeast.tsv"
    params:
        stage="measurements.leaderboard.musifeast",
        recipe=measured("leaderboard.musifeast", board_code, shipped, "data/musifeast/clips.csv"),
    script:
        "../scripts/stage.py"


rule ytmm_leaderboard:
    input:
        current("ytmm_leaderboard"),
        predictions=f"{BOARD}/predictions.csv",
        layers=f"{BOARD}/layers.csv",
        about=f"{BOARD}/about.json",
        costs=f"{BOARD}/costs.csv",
        shipped=expand("results/predictions/{name}.csv", name=recommended),
    output:
        scores=f"{BOARD}/scores.csv",
        figure=f"{BOARD}/layers.png",
        page=f"{BOARD}/README.md",
    log:
        "work/logs/ytmm_leaderboard.log",
    benchmark:
        "work/benchmarks/ytmm_leaderboard.tsv"
    params:
        stage="measurements.leaderboard_pages.ytmm",
        code=lambda w: code("measurements.leaderboard_pages"),
        settings=Settings(),
    script:
        "../scripts/stage.py"


rule musifeast_leaderboard:
    input:
        current("musifeast_leaderboard"),
        predictions=f"{SECOND}/predictions.csv",
        layers=f"{SECOND}/layers.csv",
        about=f"{SECOND}/about.json",
        crossed=f"{SECOND}/crossed.csv",
        labels="results/labels.csv",
    output:
        scores=f"{SECOND}/scores.csv",
        false_alarms=f"{SECOND}/false_alarms.csv",
        figure=f"{SECOND}/layers.png",
        page=f"{SECOND}/README.md",
    log:
        "work/logs/musifeast_leaderboard.log",
    benchmark:
        "work/benchmarks/musifeast_leaderboard.tsv"
    params:
        stage="measurements.leaderboard_pages.musifeast",
        code=lambda w: code("measurements.leaderboard_pages"),
        settings=Settings(),
    script:
        "../scripts/stage.py"


# A project has none of these, and its runs leave them out.
rule summaries:
    input:
        rules.claims.output if os.path.isdir("results/claims/parts") else [],
        rules.ytmm_leaderboard.output if os.path.exists(f"{BOARD}/about.json") else [],
        rules.musifeast_leaderboard.output if os.path.exists(f"{SECOND}/about.json") else [],


rule measurements:
    input:
        rules.claims.output,
        rules.ytmm_leaderboard.output,
        rules.musifeast_leaderboard.output,
        rules.short_audio.output,
        rules.unlike_audio.output,
