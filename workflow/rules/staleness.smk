# Input functions that hold results against their receipts. See docs/architecture.md.
# They name no input: where a receipt fails, they say why and mark the job as --forcerun would.

from functools import cache

from filelock import FileLock, Timeout
from snakemake.io import IOFile
from snakemake.logging import logger

from memorability.core import checksums
from memorability.core import receipts
from memorability.projects.dvc import forced_outputs

FORCED = "it was forced"
CLIPS_RECEIPT = "results/features/clips.receipt.json"
forced_by_dvc = forced_outputs()
# A killed run leaves Snakemake's own lock behind. This one dies with its run.
lock = FileLock("work/lock")
stale_tables, current_tables, checked = {}, set(), set()
checksums.recall()


def redo(output, why, result=None):
    if why and output not in workflow.dag.forcefiles:
        workflow.dag.forcefiles.add(output)
        if why != FORCED:
            logger.info(f"Stale: {result or output} ({why})")


def checking(check):
    """A job on a cluster's node reads these files too, but decides nothing."""

    def input_function(wildcards):
        try:
            if workflow.is_main_process:
                check(wildcards)
        # Snakemake would drop the job in silence, and take its old outputs for given files.
        except Exception as error:
            sys.exit(f"error: {error}")
        return []

    return input_function


@cache
def forced(path, *rule_names):
    """Whether the user forced this file or one of these rules, through Snakemake or DVC."""
    return (
        path in workflow.dag.forcefiles
        or any(one.name in rule_names or one.is_producer(path) for one in workflow.dag.forcerules)
        or any(map(Path(path).is_relative_to, forced_by_dvc))
    )


def signed(rule_name):
    """For a rule whose results any clone can rebuild.

    Snakemake would pass the old results of a job whose input is missing. Listing the inputs calls
    this check again, so each job is checked once.
    """

    def check(wildcards):
        if (job := (rule_name, *wildcards)) in checked:
            return
        checked.add(job)
        for path in workflow.get_rule(rule_name).expand_input(dict(wildcards.items()))[0]:
            if not (os.path.exists(path) or any(one.is_producer(path) for one in workflow.rules)):
                raise FileNotFoundError(f"{path}: there is no such file, and {rule_name} needs it")
        outputs = [str(one).format_map(wildcards) for one in getattr(rules, rule_name).output]
        for path in filter(os.path.exists, outputs):
            record = workflow.persistence.params(IOFile(path)) or []
            if why := FORCED if forced(path) else receipts.unnoticed_change(path, record):
                return redo(path, why)

    return checking(check)


def why_tracked_is_stale(receipt, recipe):
    return FORCED if forced(receipt) else receipts.why_stale(Path(receipt), recipe)


def tracked(receipt, recipe):
    """For a rule with a committed receipt. `recipe` takes the wildcards."""

    def check(wildcards):
        path = receipt.format_map(wildcards)
        redo(path, why_tracked_is_stale(path, recipe(wildcards)))

    return checking(check)


def clips_forced():
    return forced("results/features/clips.json", "acquire", "cut") or forced(CLIPS_RECEIPT)


def table_forced(table):
    return forced(f"results/features/{table}.parquet", "plan", "extract", f"extract_{table}")


def interrupted(temporary):
    return os.path.exists(temporary) and "its last run was interrupted"


@cache
def why_clips_are_stale():
    why = receipts.why_stale(Path(CLIPS_RECEIPT), clips_recipe)
    if not workflow.output_settings.dryrun:
        checksums.remember()
    return FORCED if clips_forced() else why


@checking
def tracked_clips(wildcards):
    why = why_clips_are_stale() or interrupted("work/sources.json")
    needed = stale_tables and "a stale table needs the audio"
    redo("work/sources.json", why or needed, "results/features/clips.json")


def why_receipt_fails(table):
    rows = recipes.rows_recipe(study.extractors[table], study.audio.rubberband)
    recipe = recipes.table_recipe(rows, Path("results/features/clips.json"))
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
def tracked_table(wildcards):
    table = wildcards.table
    if why := why_table_is_stale(table):
        stale_tables[table] = f"{table} ({why})"
        redo(f"work/plans/{table}.json", why, f"results/features/{table}.parquet")
        tracked_clips(wildcards)
    else:
        current_tables.add(table)


def clip_list(stale):
    """The list of clips as an input of a job that is `stale`, or else current.

    Snakemake checks no job downstream of one that must run, even behind an `ancient` input. So
    when the clips are prepared for another table's sake, a current job must not name their list.
    """
    if not workflow.is_main_process or stale():
        return "results/features/clips.json"
    if interrupted("work/sources.json") or any(map(why_table_is_stale, study.extractors)):
        return []
    return ancient("results/features/clips.json")


def begin(wanted):
    Path("work").mkdir(exist_ok=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        sys.exit("error: another run is working in this folder")
    receipts.remove_others(wanted.union(*(job.output for job in workflow.dag.jobs)))


onsuccess:
    # Clips that are prepared for one table's sake can differ from the others', as when a video is back.
    if outdated := ", ".join(filter(why_receipt_fails, sorted(current_tables))):
        sys.exit(f"error: these features became stale during the run: {outdated}. Run again")
