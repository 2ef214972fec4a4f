"""The cumulative incidence of relapse in follicular lymphoma, with death as a competing risk.

The data, from SurvSet, are 541 patients of the Princess Margaret Hospital in Toronto.
"""

from SurvSet.data import SurvLoader

import fastcensreg as fcr

patients = SurvLoader().load_dataset("follic")["df"]
X = patients.drop(columns=["pid", "time", "event"])
cause = patients["event"].map({0: "alive", 1: "relapse", 2: "death"})
y = fcr.competing_risks(patients["time"], cause, censored="alive")

fine_gray = fcr.FineGray(fcr.CoxAdaptiveElasticNet(), cause="relapse").fit(X, y)
cause_specific = fcr.CauseSpecific(fcr.CoxAdaptiveElasticNet()).fit(X, y)
fine_gray_report = fine_gray.report(X, y)
print(fine_gray_report, cause_specific.report(X, y), sep="\n\n")

profiles = X.iloc[[0, 0]].assign(num_age=[40, 75]).set_axis(["age 40", "age 75"])
fine_gray_incidence = fine_gray.predict_incidence(profiles, [20])
cause_specific_incidence = cause_specific.predict_incidence(profiles, [20], cause="relapse")
print("\nCumulative incidence of relapse at 20 years, for ages 40 and 75:")
print("Fine-Gray:", fine_gray_incidence.ravel().round(2))
print("Cause-specific:", cause_specific_incidence.ravel().round(2))

print("\nNested cross-validation:", fcr.validate(fine_gray, X, y, times=[5, 20]), sep="\n")
fine_gray_report.plot_survival(profiles).figure.savefig("competing_risks.png")
