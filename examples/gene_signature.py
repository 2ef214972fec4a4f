"""Select a gene signature for metastasis, and assess its stability and added predictive value.

The data, from SurvSet, are the Netherlands Cancer Institute's: 144 women with breast cancer, with
5 clinical variables and the expression of 70 genes.
"""

from SurvSet.data import SurvLoader

import fastcensreg as fcr

patients = SurvLoader().load_dataset("nki70")["df"]
X = patients.drop(columns=["pid", "time", "event"])
y = fcr.right_censored(patients["time"], patients["event"])
clinical_columns = ["num_Age", "fac_Diam", "fac_N", "fac_ER", "fac_Grade"]

model = fcr.CoxAdaptiveElasticNet(penalty_factor=dict.fromkeys(clinical_columns, 0))
print(model.fit(X, y).report(X, y))

stability = fcr.stable_set(model, X, y, expected_false=1)
print("\nThe most frequently selected genes, with at most one expected false positive:")
is_gene = ~stability.index.str.startswith(tuple(clinical_columns))
print(stability[is_gene].nlargest(5, "frequency"))

# The 70 genes were preselected on some of these patients, so even nested cross-validation is
# optimistically biased.
print("\nThe clinical variables alone:")
print(fcr.validate(fcr.CoxElasticNet(alpha=0), X[clinical_columns], y, times=[5], n_repeats=3))
print("\nWith the genes, reselected in each fold:")
print(fcr.validate(model, X, y, times=[5], n_repeats=3, n_jobs=-1))
