# The study's checked settings, and the helpers that all rules share.

import gc
import math
import os
import sys
from pathlib import Path

from memorability.core import checksums
from memorability.core.code_digest import code_digest
from memorability.core.own_code import source_files
from memorability.core.receipts import Recipe
from memorability.errors import MemorabilityError
from memorability.features.extraction import recipes
from memorability.hits.recipes import has_audio
from memorability.report.contents import contents
from memorability.stages.engine import Engine
from memorability.stages.job import Settings
from memorability.study.inputs import check_study, study_entries
from memorability.study.params.load import load_params
from memorability.study.params.runs import all_runs

gc.freeze()  # Python would search all that was imported for garbage, again and again
engine = Engine(workflow)
try:
    study = load_params(overrides=config)
    entries = study_entries(study.data)
    if engine.decides:
        check_study(study, entries)
    items = contents(study)
    datasets = study.hits.datasets
    with_audio = [name for name, one in datasets.items() if has_audio(one)]
except MemorabilityError as error:
    sys.exit(f"error: {error}")

runs = all_runs(study)
recommended = study.recommended
sourced = [recipes.as_sourced(entry, study.audio) for entry in entries]
clips_recipe = recipes.clips_recipe(study, sourced)

# glibc would hand each large array back to the system, and fault it in again for the next clip.
os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**25), MALLOC_TRIM_THRESHOLD_=str(2**28))
CLIPS_A_CLUSTER_JOB = 120
MACHINE_CORES = os.cpu_count() or 1
MOST_THREADS = 8


def one_of(names):
    return "|".join(names) or "(?!)"


wildcard_constraints:
    part=r"\d+of\d+",
    table=one_of(study.extractors),
    experiment=one_of(runs),
    dataset=one_of(datasets),


def code(*modules):
    """As the parameter `code`, this gives a job a receipt, which covers these modules."""
    return code_digest(modules, skip=())


def parts():
    """Each job loads its models once, so a local run takes no more jobs than there are cores."""
    if engine.on_cluster:
        count = math.ceil(len(entries) / CLIPS_A_CLUSTER_JOB)
    else:
        count = min(engine.cores, MACHINE_CORES, len(entries))
    return [f"{index}of{count}" for index in range(count)]


def one_core():
    """With more --cores than the machine has, a job claims a share, lest it starve the longest."""
    if engine.on_cluster or not engine.decides:
        return 1
    return max(1, engine.cores // MACHINE_CORES)


def features_of(experiment):
    """The training mean reads any table, to learn which clips have features."""
    tables = runs[experiment].tables or next(iter(study.features))
    return expand("results/features/{table}.parquet", table=tables)


def model_code(stage, experiment):
    """With the source of any regressor of the user's own."""
    model = runs[experiment].model
    own = source_files(model["regressor"].rpartition(":")[0]) if model["kind"] == "own" else []
    return [code(f"stages.{stage}", f"models.{model['kind']}"), *checksums.checksums(own).values()]


def own_files():
    """The model records these, so that `predict` can tell when its project has moved on."""
    files = [file for file in study.data.tables() if file != study.data.paper]
    for run in (runs[name] for name in recommended):
        files += [
            file
            for one in study.features.keys() & run.tables
            for file in study.features[one].paths()
        ]
        if module := run.model.get("regressor", "").rpartition(":")[0]:
            files += source_files(module)
    return sorted(filter(os.path.isfile, set(files)))


def tables_of(*names):
    return expand("results/features/{table}.parquet", table=names)


def measured(stage, modules, inputs, *files):
    settings = study.model_dump(include={"seed", "cv", "features", "models"})
    read = [path for one in inputs.values() for path in ([one] if isinstance(one, str) else one)]
    return Recipe({"settings": settings}, [f"measurements.{stage}", *modules], [*read, *files])


def folds_are_slow(experiment):
    """Shifts multiply the rows. A network on the few handcrafted features trains as one batch."""
    run = runs[experiment]
    batched = run.model["kind"] == "mlp" and run.tables[0].startswith("handcrafted")
    return run.pitch_shift and not batched


def report_files(kind, shown, *others):
    """The tables or figures of the page. The suffix that is `shown` goes into `--report`."""
    files = []
    for item in [item for item in items if item.kind == kind]:
        stem = f"results/{kind}/{item.name}"
        labels = dict(category=kind.title(), labels={"name": item.name})
        files += [report(stem + shown, caption=str(item.caption_file), **labels)]
        files += [stem + suffix for suffix in others]
    return files
