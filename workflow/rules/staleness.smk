# Input functions that hold results against their receipts. See docs/architecture.md.
# They name no input: where a receipt fails, they say why and mark the job as --forcerun would.

from functools import cache

from filelock import FileLock, Timeout
from snakemake.logging import logger

from memorability.core import receipts
from memorability.core.receipts import CLIP_LIST
from memorability.projects.dvc import forced_outputs, named_files
from memorability.projects.upgrade import renew_shipped_results
from memorability.stages.folder import make_room, record_results
from memorability.stages.job import receipt_of

FORCED = "it was forced"
CLIPS_RECEIPT = "results/features/clips.receipt.json"
forced_by_dvc = forced_outputs()
# A killed run leaves Snakemake's own lock behind. This one dies with its run.
lock = FileLock("work/lock")
stale_tables, current_tables, checked = {}, set(), set()
checksums.recall()
if engine.decides and not engine.is_dry_run:
    renew_shipped_results()


def redo(output, why, result=None):
    if why and why != FORCED and not engine.is_forced(output):
        logger.info(f"Stale: {result or output} ({why})")
    if why:
        engine.force(output)


def checking(check):
    def input_function(wildcards):
        engine.ignore_clocks()
        try:
            if engine.decides:
                check(wildcards)
        # Snakemake would drop the job in silence, and take its old outputs for given files.
        except Exception as error:
            sys.exit(f"error: {error}")
        return []

    return input_function


@cache
def forced(path, *rule_names):
    """Whether the user forced this file or one of these rules, through Snakemake or DVC."""
    return engine.is_forced(path, *rule_names) or any(map(Path(path).is_relative_to, forced_by_dvc))


def current(rule_name):
    """The first input of a rule with a receipt. It also stops the run if another is missing.

    Listing the inputs calls this check again, so each job is checked once.
    """

    def check(wildcards):
        if (job := (rule_name, *wildcards)) in checked:
            return
        checked.add(job)
        declared, inputs = getattr(rules, rule_name), engine.inputs(rule_name, wildcards)
        for path in inputs:
            if not (os.path.exists(path) or engine.can_make(path)):
                raise FileNotFoundError(f"{path}: there is no such file, and {rule_name} needs it")
        params = {
            name: value(wildcards) if callable(value) else value
            for name, value in declared.params.items()
            if name != "workers"
        }
        outputs = [str(one).format_map(wildcards) for one in declared.output]
        if any(map(forced, outputs)):
            redo(outputs[0], FORCED)
        elif any(map(os.path.exists, outputs)):
            redo(outputs[0], receipts.why_stale(*receipt_of(params, inputs, outputs)))

    return checking(check)


def on_request(rule_name, inputs):
    """For a rule that needs large downloads. Its results are taken as given unless it is named."""

    def input_function(wildcards):
        declared = getattr(rules, rule_name)
        *outputs, receipt = map(str, declared.output)
        asked = engine.is_asked_for("measurements", rule_name, *outputs)
        if not engine.decides or forced(receipt) or not all(map(os.path.exists, outputs)):
            return inputs
        why = asked and receipts.why_stale(Path(receipt), declared.params.recipe)
        redo(outputs[0], why)
        return inputs if why else {}

    return unpack(input_function)


def why_tracked_is_stale(receipt, recipe):
    return FORCED if forced(receipt) else receipts.why_stale(Path(receipt), recipe)


def clips_forced():
    return forced(CLIP_LIST, "acquire", "cut") or forced(CLIPS_RECEIPT)


def table_forced(table):
    return forced(f"results/features/{table}.parquet", "plan", "extract", f"extract_{table}")


def interrupted(temporary):
    return os.path.exists(temporary) and "its last run was interrupted"


@cache
def why_clips_are_stale():
    why = receipts.why_stale(Path(CLIPS_RECEIPT), clips_recipe)
    if not engine.is_dry_run:
        checksums.remember()
    return FORCED if clips_forced() else why


@checking
def current_clips(wildcards):
    why = why_clips_are_stale() or interrupted("work/sources.json")
    needed = stale_tables and "a stale table needs the audio"
    redo("work/sources.json", why or needed, CLIP_LIST)


def why_receipt_fails(table):
    rows = recipes.rows_recipe(study.extractors[table], study.audio.rubberband)
    recipe = recipes.table_recipe(rows, Path(CLIP_LIST))
    return why_tracked_is_stale(f"results/features/{table}.receipt.json", recipe)


@cache
def why_table_is_stale(table):
    return (
        (table_forced(table) and FORCED)
        or why_receipt_fails(table)
        or (why_clips_are_stale() and f"the clips are stale: {why_clips_are_stale()}")
        or interrupted(f"work/plans/{table}.json")
    )


@checking
def current_table(wildcards):
    table = wildcards.table
    if why := why_table_is_stale(table):
        stale_tables[table] = f"{table} ({why})"
        redo(f"work/plans/{table}.json", why, f"results/features/{table}.parquet")
        current_clips(wildcards)
    else:
        current_tables.add(table)


def clip_list(stale):
    """The list of clips as an input of a job that is `stale`, or else current.

    Snakemake checks no job downstream of one that must run, even behind an `ancient` input. So
    when the clips are prepared for another table's sake, a current job must not name their list.
    """
    if not engine.decides or stale():
        return CLIP_LIST
    if interrupted("work/sources.json") or any(map(why_table_is_stale, study.extractors)):
        return []
    return ancient(CLIP_LIST)


def begin(wanted):
    Path("work").mkdir(exist_ok=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        sys.exit("error: another run is working in this folder")
    wanted, read = wanted | engine.files("output"), [*named_files(study), *engine.files("input")]
    for line in make_room(engine.about_to_write(), wanted, read):
        logger.warning(f"Note: {line}")


onsuccess:
    record_results()
    # Clips that are prepared for one table's sake can differ from the others', as when a video is back.
    if outdated := ", ".join(filter(why_receipt_fails, sorted(current_tables))):
        sys.exit(f"error: these features became stale during the run: {outdated}. Run again")
