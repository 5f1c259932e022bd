"""What the researcher's page shows."""

from pathlib import Path

import pandas as pd

from memorability.game.results import read_results


def overview_json(folder: Path) -> str:
    """JSON, with null for what is not defined yet."""
    results = read_results(folder)
    finished = results.count("passed") + results.count("failed")
    overview = {
        "slots": len(results.design.schedule),
        "joined": len(results.participants),
        "finished": finished,
        "passed": results.count("passed"),
        "pass_rate": results.count("passed") / finished if finished else None,
        "trials": len(results.trials),
        "consistency": results.consistency(),
        "participants": results.participants,
        "clips": results.scores,
    }
    return pd.Series(overview, dtype=object).map(_as_records).to_json(date_format="iso")


def _as_records(value: object) -> object:
    return value.to_dict("records") if isinstance(value, pd.DataFrame) else value
