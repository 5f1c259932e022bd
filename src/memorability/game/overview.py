"""What the researcher's page shows and downloads.

A worker process runs these. They import their work late, so that the server never loads pandas.
"""

import zipfile
from pathlib import Path

from memorability.game.settings import Rules


def as_json(folder: Path, rules: Rules) -> str:
    """JSON, with null for what is not defined yet."""
    import pandas as pd

    from memorability.game.results import read_results

    results = read_results(folder, rules)
    finished = results.count("passed") + results.count("failed")
    participants = results.participants.assign(resume_code=results.resume_codes)
    participants["condition"] = participants["condition"].replace("", None)
    overview = {
        "slots": len(results.design.schedule),
        "joined": len(participants),
        "finished": finished,
        "passed": results.count("passed"),
        "pass_rate": results.count("passed") / finished if finished else None,
        "trials": len(results.trials),
        "consistency": results.consistency(),
        "participants": participants.to_dict("records"),
        "clips": results.scores.to_dict("records"),
    }
    return pd.Series(overview, dtype=object).to_json(date_format="iso")


def payment_list(folder: Path, rules: Rules) -> str:
    from memorability.core.tables import to_csv
    from memorability.game.results import read_results

    return to_csv(read_results(folder, rules).payments())


def zip_export(folder: Path, rules: Rules, path: Path, with_audio: bool) -> Path:
    from memorability.game.export import export_files
    from memorability.game.results import read_results

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in export_files(folder, read_results(folder, rules)).items():
            if isinstance(content, bytes):
                archive.writestr(name, content)
            elif with_audio:
                archive.write(content, name, zipfile.ZIP_STORED)
    return path
