"""All that the rules use of Snakemake's private parts. pyproject.toml holds it to one version."""

from typing import Any, Literal


class Engine:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @property
    def decides(self) -> bool:
        """A job on a cluster's node reads the rules too, but decides nothing."""
        return bool(self._workflow.is_main_process)

    @property
    def on_cluster(self) -> bool:
        return bool(self._workflow.non_local_exec)

    @property
    def is_dry_run(self) -> bool:
        return bool(self._workflow.output_settings.dryrun)

    @property
    def cores(self) -> int:
        return self._workflow.resource_settings.cores or 1

    def force(self, path: str) -> None:
        """As `--forcerun` would."""
        self._workflow.dag.forcefiles.add(path)

    def is_forced(self, path: str, *rules: str) -> bool:
        dag = self._workflow.dag
        return path in dag.forcefiles or any(
            rule.name in rules or rule.is_producer(path) for rule in dag.forcerules
        )

    def is_asked_for(self, *targets: str) -> bool:
        """Whether the command names one of these files or rules."""
        dag = self._workflow.dag
        return not {*dag.targetfiles, *(rule.name for rule in dag.targetrules)}.isdisjoint(targets)

    def can_make(self, path: str) -> bool:
        return any(rule.is_producer(path) for rule in self._workflow.rules)

    def inputs(self, rule: str, wildcards: Any) -> list[str]:
        found = self._workflow.get_rule(rule).expand_input(dict(wildcards.items()))[0]
        return list(map(str, found))

    def files(self, kind: Literal["input", "output"]) -> set[str]:
        """Of this run's jobs, whether or not they need to run."""
        return {str(path) for job in self._workflow.dag.jobs for path in getattr(job, kind)}

    def about_to_write(self) -> list[str]:
        return [str(path) for job in self._workflow.dag.needrun_jobs() for path in job.output]

    def ignore_clocks(self) -> None:
        """Snakemake would fail a job whose input is dated ahead. Receipts go by content."""
        self._workflow.dag.check_output_mtime = _nothing


async def _nothing(*_: Any) -> None:
    pass
