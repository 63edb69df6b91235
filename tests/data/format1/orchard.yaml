# In this folder: mlregret run all orchard --configfile config.yaml
# orchard.csv is made up, by generate.py.

# Without these two lists, the paper's data sets and methods run as well.
datasets: [orchard]
methods: [br_svm, br_logistic, lp_forest, lp_plus_forest]

dataset_definitions:
  orchard:
    path: orchard.csv
    labels: [scab, mildew, canker]

method_definitions:
  br_logistic:
    title: BR logistic
    type: br
    learner: sklearn.linear_model.LogisticRegression
    parameters: {C: 10}
  lp_forest:
    title: LP forest
    type: lp
    learner: sklearn.ensemble.RandomForestClassifier
    parameters: {n_estimators: 100, min_samples_leaf: 10}
  lp_plus_forest: # the same learner and parameters, so the same fit
    title: LP+ forest
    type: lp_plus
    learner: sklearn.ensemble.RandomForestClassifier
    parameters: {n_estimators: 100, min_samples_leaf: 10}
