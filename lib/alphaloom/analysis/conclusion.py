"""The figures in plain sentences."""

from typing import Any

import pandas as pd

from alphaloom.analysis.basis import Basis
from alphaloom.evaluation.intervals import CONFIDENCE
from alphaloom.evaluation.styles import STYLES

SIGNIFICANT = 1 - CONFIDENCE
_NEARLY_THE_SAME = 0.95
_LOW_COVERAGE = 0.8


def conclusion(summary: pd.DataFrame, basis: Basis) -> list[str]:
    """What the figures of one factor, or of several, come to. The first sentence is the verdict."""
    if len(summary) == 1:
        return of_one(summary.iloc[0], basis)
    skilled = summary["corrected_p_value"] < SIGNIFICANT
    beyond_styles = skilled & (summary["corrected_neutral_p_value"] < SIGNIFICANT)
    beyond_styles &= summary["rank_ic"] * summary["neutral_rank_ic"] > 0
    profitable = skilled & (net_return_its_way(summary) > 0)
    best = summary.iloc[0]
    sentences = [
        f"{skilled.sum():,} of {len(summary):,} factors rank later returns by more than luck explains, "
        f"allowing for the {basis.tried:,} that were tried.",
        f"Without that allowance it would be {(summary['p_value'] < SIGNIFICANT).sum():,}.",
    ]
    if skilled.any():
        sentences.append(
            f"Of those that pass, {beyond_styles.sum():,} still do after {basis.removed} are taken out, "
            f"and {profitable.sum():,} had a long-short return above their costs."
        )
    return [
        *sentences,
        f"The strongest is {best.name}, with a rank IC of {_interval(best, 'rank_ic', '.3f')}. "
        "It was picked on these days, so expect less of it on others.",
    ]


def of_one(figures: pd.Series, basis: Basis) -> list[str]:
    """What one factor's row of the summary comes to."""
    if not figures["days"]:
        return ["It has too little history to be judged on any day."]
    if not figures["coverage"]:
        return ["It has no value for any stock on these days."]
    if figures["rank_ic"] == 0 and not figures["cost"]:
        return ["It is the same for all stocks each day, so it ranks nothing."]
    sentences = [_skill(figures, basis), _left(figures, basis), _trading(figures), *_novelty(figures, basis)]
    if figures["coverage"] < _LOW_COVERAGE:
        sentences.append(f"It has a value for only {figures['coverage']:.0%} of the stocks' days.")
    return sentences


def net_return_its_way(summary: pd.DataFrame) -> pd.Series:
    """The net long-short return, reversed where the rank IC is negative."""
    return summary["net_return"].where(summary["rank_ic"] >= 0, summary["reversed_net_return"])


def _skill(figures: pd.Series, basis: Basis) -> str:
    ic = f"its rank IC is {_interval(figures, 'rank_ic', '.3f')}"
    allowance = f", allowing for the {basis.tried:,} that were tried" if basis.tried > 1 else ""
    if pd.isna(figures["p_value"]):
        return f"There are too few days to tell skill from luck: {ic}."
    if figures["corrected_p_value"] >= SIGNIFICANT:
        return f"It can't be told from luck{allowance}: {ic}."
    returns = "higher" if figures["rank_ic"] > 0 else "lower"
    return f"Higher scores came before {returns} returns, by more than luck explains{allowance}: {ic}."


def _left(figures: pd.Series, basis: Basis) -> str:
    style = max(STYLES, key=lambda name: abs(_or_zero(figures[f"{name}_exposure"])))
    left = f"After {basis.removed} are taken out it is {_interval(figures, 'neutral_rank_ic', '.3f')}"
    if figures["corrected_neutral_p_value"] >= SIGNIFICANT:
        left += ", which can't be told from luck"
    if pd.isna(figures[f"{style}_exposure"]):
        return f"{left}."
    return f"{left}. Its closest style is {style}, with a correlation of {figures[f'{style}_exposure']:+.2f}."


def _trading(figures: pd.Series) -> str:
    trade = (
        f"Buying its highest quantile and selling its lowest made {_interval(figures, 'net_return', '.1%')} a year, "
        f"after costs of {figures['cost']:.1%}."
    )
    if figures["rank_ic"] < 0:
        return f"{trade} The other way round, it made {_interval(figures, 'reversed_net_return', '.1%')}."
    return trade


def _novelty(figures: pd.Series, basis: Basis) -> list[str]:
    if pd.isna(figures["nearest_correlation"]):
        return []
    nearest = f"{figures['nearest_name']}, with a correlation of {figures['nearest_correlation']:+.2f}"
    if abs(figures["nearest_correlation"]) >= _NEARLY_THE_SAME:
        return [f"It is not new: it is nearly the same as {nearest}."]
    if basis.references == 1:
        sentences = [f"Its correlation with {figures['nearest_name']} is {figures['nearest_correlation']:+.2f}."]
    else:
        sentences = [f"Its nearest among {', '.join(basis.against)} is {nearest}."]
    if pd.notna(figures["added_ic_margin"]):
        if figures["added_ic"] > figures["added_ic_margin"]:
            verdict = "It adds something new"
        else:
            verdict = "It adds nothing that can be told from luck"
        sentences.append(
            f"{verdict}: on days that the fit hadn't seen, a combination had a rank IC of "
            f"{figures['ic_without']:.3f} without it, and it added {_interval(figures, 'added_ic', '.4f')}."
        )
    return sentences


def _interval(figures: pd.Series, name: str, spec: str) -> str:
    margin = figures[f"{name}_margin"]
    mean = format(figures[name], f"+z{spec}")
    return mean if pd.isna(margin) else f"{mean} ± {margin:{spec}}"


def _or_zero(value: Any) -> float:
    return 0.0 if pd.isna(value) else value
