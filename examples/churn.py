"""Fit and save a model of customer churn, then predict conditionally on each customer's tenure.

The customers are simulated, with missing values and a U-shaped effect of usage on the hazard.
"""

import numpy as np
import pandas as pd

import fastcensreg as fcr

CUSTOMER_COUNT = 20_000

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.standard_normal((CUSTOMER_COUNT, 20))).add_prefix("survey_")
X["plan"] = rng.choice(["basic", "pro", "team"], CUSTOMER_COUNT)
X["usage"] = rng.uniform(size=CUSTOMER_COUNT)
X["tickets"] = rng.poisson(1, CUSTOMER_COUNT)
risk_score = 4 * (X["usage"] - 0.6) ** 2 + 0.2 * X["tickets"] - 0.5 * (X["plan"] == "team")
churn_time = 40 * rng.weibull(0.8, CUSTOMER_COUNT) * np.exp(-risk_score)
censoring_time = rng.uniform(0, 48, CUSTOMER_COUNT)
X.loc[rng.random(CUSTOMER_COUNT) < 0.1, "usage"] = np.nan
months = np.minimum(churn_time, censoring_time)
has_churned = churn_time <= censoring_time

model = fcr.CoxAdaptiveElasticNet(missing="impute", splines={"usage": 4})
print(model.fit(X, fcr.right_censored(months, has_churned)).summary())
model.save("churn.fcr")

# Prediction needs only the columns in used_features_.
model = fcr.load("churn.fcr")
active_customers = X.loc[~has_churned, model.used_features_]
tenure = months[~has_churned].to_numpy()
survival = model.predict_survival(
    active_customers, tenure[:, None] + [3, 12], given=tenure, extrapolate="hazard"
)
restricted_mean = model.predict_restricted_mean(
    active_customers, tenure + 24, given=tenure, extrapolate="hazard"
)
predictions = pd.DataFrame(1 - survival, active_customers.index, ["3-month risk", "12-month risk"])
predictions["expected months of next 24"] = restricted_mean - tenure
print(predictions.nlargest(5, "3-month risk").round(2))

customer = active_customers.iloc[0].to_dict()
print("P(T > 24 | T > 12) for one customer:", model.predict_survival(customer, [24], given=12))
