"""Write each data set's tables, figures and verdict."""

from pathlib import Path

from memorability.core.files import write_text
from memorability.core.style import save_figure
from memorability.core.tables import write_table
from memorability.hits.report import figures, tables
from memorability.hits.report.page import Parts, page, summary_page
from memorability.hits.report.results import HitScores
from memorability.hits.report.views import memorability_and_views
from memorability.study.params.hits import CatalogueSpec, Protocol


def write_report(
    name: str, dataset: CatalogueSpec, protocol: Protocol, folder: Path, parts: Parts
) -> None:
    results = HitScores.read(folder)
    views = memorability_and_views(dataset) if dataset.trials else None
    if views is not None:
        write_table(folder / "memorability", views)
    write_table(folder / "table10_1", tables.gains_table(results))
    write_table(folder / "table10_2", tables.popularity_table(results), decimals=1)
    save_figure(lambda: figures.verdict_figure(results), folder / "verdict")
    save_figure(lambda: figures.ranked_figure(results), folder / "figure10_3")
    save_figure(lambda: figures.cumulated_figure(results), folder / "figure10_4")
    save_figure(lambda: figures.gain_figure(results), folder / "figure10_5")
    write_text(folder / "README.md", page(name, dataset, protocol, results, views, parts))
    write_text(folder / "summary.md", summary_page(name, results, parts))
