folds: 2
losses: [hamming, subset, f1]
datasets: [tiny]
methods: [br_mlrules, lp_plus, lp_svm, pcc]
dataset_definitions:
  tiny: {path: trees.csv, labels: [scab, mildew, canker]}
