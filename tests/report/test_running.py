"""What `memorability run` prints."""

from projects import sh

from memorability.projects.running import by_stage

SNAKEFILE = """
rule all:
    input: "a.txt", "b.txt"

rule write:
    output: "{name}.txt"
    shell: "echo '  note on {output}' >&2; test ! -e broken; touch {output}"
"""


def test_a_run_shows_stages_and_errors_and_a_dry_run_its_jobs(tmp_path, root):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "params.yaml").write_bytes((root / "params.yaml").read_bytes())
    assert "rule write:" in sh(tmp_path, "memorability run --dry-run")
    printed = sh(tmp_path, "memorability run --cores 1")
    assert "write: done in 0:0" in printed and "  note on a.txt" in printed
    assert "jobid" not in printed and len(printed.splitlines()) < 10
    [log] = (tmp_path / ".snakemake/log").iterdir()
    assert log.read_text().count("rule write:") == 2 and log.name in printed
    (tmp_path / "broken").touch()
    assert "Error in rule write" in sh(tmp_path, "memorability run c.txt", fails=True)


def test_the_time_left_follows_the_pace_of_the_finished_jobs():
    lines = ["Job stats:", "fit 4", "total 5", "localrule fit:", "    output: a"]
    times = iter([0, 0, 0, 100, 100, 130])
    shown = by_stage([*lines, "Finished jobid: 1 (Rule: fit)"], lambda: next(times))
    assert list(shown) == ["fit: started", "fit: 1 of 4, about 1:30 left (1 of 5 jobs in all)"]
