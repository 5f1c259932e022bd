# Each stage calls one Snakemake target, which reruns only what is stale, or all with --force.
# Outputs persist, so that a failed stage cannot lose them. See docs/architecture.md.
# DVC wants every output to exist, so folders that a study may leave empty are made first.
# A fresh clone lacks the receipts under work, and so rebuilds all but the tracked results.
stages:
  features:
    cmd: snakemake --cores 8 features
    deps:
      - data
      - src/memorability
      - workflow/rules
    params:
      - data
      - audio
      - features
      - rows.unit
      - audit.experiments
    outs:
      - results/features: {cache: false, persist: true}

  labels:
    cmd: snakemake --cores 8 labels
    deps:
      - data
      - results/features
      - src/memorability
      - workflow/rules
    params:
      - seed
      - data
      - cv.folds
      - cv.repeats
      - experiments
    outs:
      - results/labels.csv: {cache: false, persist: true}
      - results/folds.csv: {cache: false, persist: true}
      - results/consistency.csv: {cache: false, persist: true}
      - results/ceilings.csv: {cache: false, persist: true}
      - work/receipts/results/labels.csv.json: {cache: false, persist: true}

  models:
    cmd: mkdir -p results/analysis results/model && snakemake --cores 8 models
    deps:
      - data
      - results/features
      - results/labels.csv
      - results/folds.csv
      - results/short_audio.csv
      - src/memorability
      - workflow/rules
    params:
      - seed
      - data
      - audio
      - features
      - rows
      - selection
      - cv
      - models
      - experiments
      - explain
      - audit
      - best
      - pairs
    outs:
      - results/predictions: {cache: false, persist: true}
      - results/analysis: {cache: false, persist: true}
      - results/model: {cache: false, persist: true}
      - work/receipts/results/predictions: {cache: false, persist: true}

  hits:
    cmd: mkdir -p results/hits work/receipts/results/hits && snakemake --cores 8 hits
    deps:
      - data
      - results/features
      - src/memorability
      - workflow/rules
    params:
      - features
      - hits
    outs:
      - results/hits: {cache: false, persist: true}
      - work/receipts/results/hits: {cache: false, persist: true}

  report:
    cmd: snakemake --cores 8 pages
    deps:
      - data
      - results/features
      - results/labels.csv
      - results/folds.csv
      - results/consistency.csv
      - results/ceilings.csv
      - results/predictions
      - results/analysis
      - results/hits
      - src/memorability
      - workflow/rules
      - workflow/report
    params:
      - seed
      - data
      - audio
      - features
      - rows
      - selection
      - cv
      - models
      - experiments
      - explain
      - audit
      - best
      - pairs
    outs:
      - results/tables: {cache: false, persist: true}
      - results/figures: {cache: false, persist: true}
      - results/README.md: {cache: false, persist: true}
      - work/receipts/results/tables: {cache: false, persist: true}
    metrics:
      - results/metrics.json: {cache: false, persist: true}

  summaries:
    cmd: mkdir -p results/claims results/leaderboard && snakemake --cores 8 summaries
    deps:
      - results/labels.csv
      - results/predictions
      - src/memorability
      - workflow/rules
      - workflow/scripts
    params:
      - experiments
    outs:
      - results/claims: {cache: false, persist: true}
      - results/leaderboard: {cache: false, persist: true}

plots:
  - results/figures/comparison.png
  - results/figures/figure5.png
  - results/predictions/ehc_svr.csv: {template: scatter, x: y_true, y: y_pred}
  - results/predictions/best.csv: {template: scatter, x: y_true, y: y_pred}
