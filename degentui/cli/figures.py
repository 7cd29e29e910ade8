"""A probe's figures as tables for stdout."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from degentui.corpus.tables import table

if TYPE_CHECKING:
    from degentui.probe.probe import Card

Figures = Mapping[str, Any]

GAUGE = {"auc": "AUC", "f1": "F1", "pearson": "Pearson", "spearman": "Spearman", "rmse": "RMSE"}
ALARM = ("false alarms", "recall", "median delay")
THRESHOLDS = {
    "probe": "With thresholds fixed beforehand",
    "rule": "With thresholds fixed beforehand",
    "these replies": "With each threshold set on these same replies",
}


def describe_card(card: "Card") -> str:
    figures = card.figures
    alarms = [("this probe", figures["alarm"]), ("trailing bigrams", figures["trailing_bigrams"])]
    parts = [
        f"Block {card.block}, by {figures['method']}:",
        _gauge_table("gauge", {"all": figures["gauge"]}),
        _alarm_table("alarm", alarms),
    ]
    if card.failed_check:
        parts.append(f"This probe failed its held-out check: {card.failed_check}. Do not trust it.")
    return "\n\n".join(parts)


def describe_probes(probes: Sequence[tuple[str, str, "Card"]]) -> str:
    """Each with whose it is, and where."""
    lines = [("model", "probe", "kind", "block", "Pearson", "false alarms", "recall", "where")]
    for whose, place, card in probes:
        pearson, alarm = card.figures.get("gauge", {}).get("pearson"), card.figures.get("alarm", {})
        shares = (alarm.get(key) for key in ("false_alarms", "recall"))
        false_alarms, recall = (f"{each['count']}/{each['of']}" if each else "-" for each in shares)
        whose += ", failed its check" if card.failed_check else ""
        shown = "-" if pearson is None else f"{pearson:.3f}"
        lines.append((card.model, whose, card.kind, str(card.block), shown, false_alarms, recall, place))
    return table(lines, "<<<>>>><")


def describe_sweep(report: Figures) -> str:
    rows = {f"{each['block']} {each['kind']}": each for each in report["blocks"]}
    best = min(rows, key=lambda name: rows[name]["rmse"])
    return (
        f"{_gauge_table('block', rows)}\n\nFitted on {report['train']:,} replies, and measured on "
        f"{report['validation']:,} others. Lowest RMSE: block {best}."
    )


def describe_evaluation(report: Figures) -> str:
    gauge, alarm = report["gauge"], report["alarm"]
    parts = [
        _gauge_table("Gauge, by token", {"all": gauge, **_sources(gauge)}),
        _alarm_table("Alarm, by reply", [("all", alarm), *_sources(alarm).items()]),
    ]
    for title in dict.fromkeys(THRESHOLDS.values()):
        rows = [each for each in report["detectors"] if THRESHOLDS[each["threshold_from"]] == title]
        parts += [_alarm_table(title, [(_detector_name(each), each) for each in rows])] if rows else []
    caught = alarm["caught_at_all"]
    parts.append(
        "Recall counts an alarm within 256 tokens of the onset. With no deadline, the alarm caught "
        f"{caught['count']:,} of {caught['of']:,}.\n"
        "Delay is in tokens, over exact cycles. Brackets hold 95% intervals."
    )
    return "\n\n".join(parts)


def _sources(figures: Figures) -> dict[str, Figures]:
    """Indented, which also keeps a source that is named `all` apart."""
    return {f"  {name}": each for name, each in figures["by_source"].items() if len(figures["by_source"]) > 1}


def _detector_name(row: Figures) -> str:
    return f"{row['name']} at {row['aimed_at']:.0%}" if row["aimed_at"] else str(row["name"])


def _gauge_table(title: str, rows: Mapping[str, Figures]) -> str:
    lines = [
        (name, f"{each['tokens']:,}", *("-" if each[key] is None else f"{each[key]:.3f}" for key in GAUGE))
        for name, each in rows.items()
    ]
    return table([(title, "tokens", *GAUGE.values()), *lines], "<>>>>>>")


def _alarm_table(title: str, rows: Sequence[tuple[str, Figures]]) -> str:
    lines = [
        (name, _share(each["false_alarms"], ".1%"), _share(each["recall"], ".2f"), _delay(each["delay"]))
        for name, each in rows
    ]
    return table([(title, *ALARM), *lines], "<>>>")


def _share(share: Figures, style: str) -> str:
    if not share["of"]:
        return "-"
    low, high = share["interval"]
    count, total = share["count"], share["of"]
    return f"{count}/{total} {count / total:{style}} [{low:{style}}, {high:{style}}]"


def _delay(delay: Figures) -> str:
    middle, low, high = (
        "never" if value is None else f"{value:g}" for value in (delay["median"], *delay["interval"])
    )
    if delay["of"] and delay["interval"] != [None, None]:
        return f"{middle} [{low}, {high}]"
    return middle if delay["of"] else "-"
