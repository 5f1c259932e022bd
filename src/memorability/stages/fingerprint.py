"""One file that changes with any stage's code or outside inputs, for a project's dvc.yaml."""

from memorability.files import digest, write_text
from memorability.graph import paths
from memorability.graph.plan import Plan


def fingerprint(plan: Plan) -> None:
    recipes = [stage.recipe() for stage in plan.stages.values()]
    code = sorted({recipe["code"] for recipe in recipes})
    given = {
        path: value
        for one in recipes
        for path, value in one["inputs"].items()
        if path not in plan.outputs
    }
    clips = [(entry.start_s, entry.end_s) for entry in plan.entries]
    write_text(paths.FINGERPRINT, digest(code, given, clips) + "\n")
