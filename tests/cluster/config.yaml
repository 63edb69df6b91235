datasets: [orchard]
methods: [br_svm, joint, joint_independent, ecc, tuned_forest]
losses: [macro_f1]
scoreboard: {splits: [orchard_split], cross_validated: [orchard]}
dataset_definitions:
  orchard: {path: orchard.csv, labels: &labels [scab, mildew, canker]}
  # Only the same bytes matter here, so the training file will do for a test file.
  orchard_split: {path: orchard.csv, test: {path: orchard.csv}, labels: *labels}
method_definitions:
  tuned_forest:
    type: lp_plus
    learner: sklearn.ensemble.RandomForestClassifier
    parameters: {n_estimators: 20}
    grid: {min_samples_leaf: [1, 10]}
    tune_for: subset
