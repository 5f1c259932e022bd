"""False alarms against the score, what subtracting them does to the ranks, and the noise."""

from matplotlib.figure import Figure

from memorability.core.style import COLOURS, new_figure
from memorability.report.results import Results
from memorability.study.measures.recognition import best_in_both, rank_changes


def build(results: Results) -> Figure:
    clips, measures = rank_changes(results.clips), results.measures.set_index("measure")
    moved = clips["clip_id"].isin(results.table("rank_changes")["clip_id"])
    figure = new_figure(10, 3.7)
    rates, ranks, noise = figure.subplots(1, 3)
    for axes, x, y in [
        (rates, "score", "false_alarm_rate"),
        (ranks, "rank_by_score", "rank_by_recognition"),
    ]:
        for shown, colour, label in [
            (~moved, COLOURS[6], ""),
            (moved & (clips["change"] < 0), COLOURS[1], "falls most"),
            (moved & (clips["change"] >= 0), COLOURS[0], "rises most"),
        ]:
            size = 18 if label else 7
            axes.scatter(clips[x][shown], clips[y][shown], size, color=colour, label=label)
    together = measures["with_score"]["false_alarm_rate"]
    rates.set(
        xlabel="Score (hit rate)", ylabel="False-alarm rate", title=f"Spearman {together:.2f}"
    )
    rates.legend(loc="upper left")
    stay, top = best_in_both(results.clips)
    ranks.axline((1, 1), slope=1, color="grey", linewidth=0.6)
    ranks.set(xlabel="Rank by score", ylabel="Rank by recognition")
    ranks.set_title(f"{stay} of the best {top} by score stay there")
    ranks.invert_xaxis()
    ranks.invert_yaxis()
    names = ["Score", "False alarms", "Recognition"]
    noise.bar_label(
        noise.bar(names, measures["split_half"], 0.6, label="two halves agree"),
        fmt="%.2f",
        label_type="center",
        color="white",
    )
    noise.plot(names, measures["noise_ceiling"], "k_", markersize=34, label="noise ceiling")
    noise.set(
        ylim=(0, 1.15), yticks=[0, 0.25, 0.5, 0.75, 1], ylabel="Spearman", title="Consistency"
    )
    noise.legend(loc="upper center", ncols=2, markerscale=0.4, borderaxespad=0, columnspacing=1)
    return figure
