"""Fit both estimators to real data, and print the selected variables and held-out concordance.

The data, from SurvSet, are the Netherlands Cancer Institute's: 144 women with breast cancer, with
5 clinical variables, the expression of 70 genes, and metastasis-free survival.
"""

from sklearn.model_selection import train_test_split
from SurvSet.data import SurvLoader

import fastcensreg as fcr

patients = SurvLoader().load_dataset("nki70")["df"]
X = patients.drop(columns=["pid", "time", "event"])
y = fcr.right_censored(patients["time"], patients["event"])
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

for model in fcr.CoxAdaptiveElasticNet(), fcr.BuckleyJamesBAR():
    model.fit(X_train, y_train)
    print(f"{type(model).__name__} selects {len(model.summary())} of {len(model.coef_)} variables")
    print(model.summary().round(3))
    print(f"Held-out concordance: {model.score(X_test, y_test):.3f}\n")
