"""Held-out concordance of the default estimators on SurvSet's real data sets."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import train_test_split

import fastcensreg as fcr
from bench.arguments import make_seeded_parser
from bench.formatting import print_table
from bench.survset import list_time_fixed_datasets, load_survset_frame

GENE_EXPRESSION_DATASETS = (
    "AML_Bull",
    "chop",
    "DBCD",
    "DLBCL",
    "gse1992",
    "gse3143",
    "gse4335",
    "MCLcleaned",
    "nki70",
    "NSBCD",
    "vdv",
)
# The first is the reference for the paired differences.
MODELS = {
    "`CoxElasticNet()`": fcr.CoxElasticNet(),
    "`CoxAdaptiveElasticNet()`": fcr.CoxAdaptiveElasticNet(),
    "Ridge": fcr.CoxElasticNet(l1_ratio=0),
    '`CoxElasticNet(l1_ratio="auto")`': fcr.CoxElasticNet(l1_ratio="auto"),
    "`BuckleyJamesBAR()`": fcr.BuckleyJamesBAR(),
    '`BuckleyJamesBAR(criterion="ebic")`': fcr.BuckleyJamesBAR(criterion="ebic"),
}


def _fit_model(estimator: BaseEstimator, X: pd.DataFrame, y: np.ndarray) -> BaseEstimator:
    """SurvSet doesn't record how times were rounded. Where that matters, it takes the nearest."""
    try:
        return clone(estimator).fit(X, y)
    except ValueError as error:
        if "rounding=" not in str(error):
            raise
        return clone(estimator).set_params(rounding="nearest").fit(X, y)


def evaluate_splits(name: str, seeds: range) -> list[dict[str, tuple[float, int]]]:
    """For each 70/30 split, each model's test concordance and number of selected columns.

    A null model has concordance 0.5.
    """
    X, y = load_survset_frame(name)
    X = X.drop(columns="fac_chapter", errors="ignore")  # flchain's cause of death: target leakage
    splits = []
    for seed in seeds:
        train, test = train_test_split(
            np.arange(len(y)), test_size=0.3, stratify=y["event"], random_state=seed
        )
        results = {}
        for label, estimator in MODELS.items():
            model = _fit_model(estimator, X.iloc[train], y[train])
            results[label] = model.score(X.iloc[test], y[test]), np.count_nonzero(model.coef_)
        splits.append(results)
    return splits


def _format_paired_difference(differences: np.ndarray) -> str:
    std_error = differences.std(ddof=1) / np.sqrt(len(differences))
    return f"{differences.mean():+.3f} ± {std_error:.3f}"


def _print_comparison(title: str, names: Sequence[str], seeds: range) -> None:
    splits = [*evaluate_splits(name, seeds) for name in names]
    reference_scores = None
    rows = []
    for label in MODELS:
        scores, sizes = np.transpose([split[label] for split in splits])
        if reference_scores is None:
            reference_scores = scores
            difference = ""
        else:
            difference = _format_paired_difference(scores - reference_scores)
        null_fraction = np.mean(sizes == 0)
        rows.append(
            [
                label,
                f"{scores.mean():.3f}",
                difference,
                f"{sizes.mean():,.1f}",
                f"{null_fraction:.0%}",
            ]
        )
    print_table(
        f"{title}: {len(names)} data sets, {len(seeds)} splits each",
        ["Model", "Concordance", "Difference from the first", "Variables", "Null models"],
        rows,
    )


def main() -> None:
    parser = make_seeded_parser("bench.real", __doc__)
    parser.add_argument("--splits", type=int, default=6, help="splits per data set")
    parser.add_argument(
        "--gene-splits", type=int, default=20, help="splits per gene expression data set"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    gene_seeds = range(options.seed, options.seed + options.gene_splits)
    _print_comparison("Gene expression", GENE_EXPRESSION_DATASETS, gene_seeds)
    seeds = range(options.seed, options.seed + options.splits)
    _print_comparison("All", list_time_fixed_datasets(), seeds)


if __name__ == "__main__":
    main()
