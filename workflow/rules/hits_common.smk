# The files and recipes of each Hit Song Science data set.

from memorability.hits import names as hits_names
from memorability.hits import recipes as hits_recipes

try:
    hits_extractors = hits_recipes.chosen_extractors(study)
except MemorabilityError as error:
    sys.exit(f"error: {error}")


def hits_tables(wildcards):
    return hits_recipes.feature_files(wildcards.dataset, datasets[wildcards.dataset])


def hits_features(wildcards):
    return list(hits_tables(wildcards).values())


def hits_audio_recipe(wildcards):
    return hits_recipes.audio_recipe(datasets[wildcards.dataset])


def hits_extract_recipe(wildcards, table=None):
    options = hits_extractors[table or wildcards.table]
    return hits_recipes.audio_recipe(datasets[wildcards.dataset], options)


def hits_fit_recipe(wildcards):
    dataset = datasets[wildcards.dataset]
    return hits_recipes.fit_recipe(study.hits, dataset, hits_features(wildcards))


def stale_hits_features(wildcards):
    dataset, folder = datasets[wildcards.dataset], f"results/hits/{wildcards.dataset}"
    made = {"audio": hits_audio_recipe(wildcards)} if wildcards.dataset in with_audio else {}
    for table in dataset.extractors:
        if dataset.source != "ytmm":
            made[f"extracted_{table}"] = hits_extract_recipe(wildcards, table)
        elif why_table_is_stale(table):
            return True
    return any(why_tracked_is_stale(f"{folder}/{one}.receipt.json", made[one]) for one in made)


def hits_fit_inputs(wildcards):
    """Features that are about to be remade are plain inputs, so that the fit follows them."""
    features = hits_features(wildcards)
    remade = engine.decides and stale_hits_features(wildcards)
    return features if remade else ancient(features)


def hits_pages(name):
    views = expand("memorability.{kind}", kind=["csv", "md", "tex"]) * bool(datasets[name].trials)
    return [f"results/hits/{name}/{file}" for file in [*hits_names.REPORT_FILES, *views]]


HITS_SCORES = [f"results/hits/{{dataset}}/{file}" for file in hits_names.FIT_FILES]
