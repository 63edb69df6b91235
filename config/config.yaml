# The paper's experiment. config/README.md explains every key.
seed: 1
folds: 3
repeats: 1
splitter: random
alpha: 0.95
losses: [hamming, subset]
costs: null

# A list of names, or "default": all those defined below or in an overlay, except optional ones.
datasets: default
methods: default

results: results
mirrors: []
download: {timeout: 10, attempts: 3}
folds_per_job: null
limits: {file_mb: 500, dense_cells: 100000000, label_sets: 4000, rows: 2000000, text_cells: 4000000}

synthetic: {pairs: 30, instances: 1000}
theory: {distributions: 1000, max_labels: 8, sizes: [30, 100, 300, 1000], samples: 5}
audit: {repeats: 10}
scoreboard:
  splits:
    [scene_split, yeast_split, medical_split, enron_split, bibtex_split, tmc2007_split,
     delicious_split, goemotions_split, semeval_split, imclef07a_split, cellcycle_split,
     cooking_split]
  cross_validated:
    [independent, dependent, xor, image, scene, emotions, reuters, yeast, genbase, slashdot,
     medical, reuters_grouped]

dataset_definitions:
  independent: {synthetic: independent}
  dependent: {synthetic: dependent}
  xor: {synthetic: xor}
  image:
    benchmark: image
    labels: [desert, mountains, sea, sunset, trees]
    ignore: [id]
    bags: flatten
  scene: {benchmark: scene}
  emotions: {benchmark: emotions}
  reuters:
    benchmark: reuters
    labels: &reuters_labels [label1, label2, label3, label4, label5, label6, label7]
    ignore: [id]
    bags: rows
    split_groups: true # as in the paper, a document's rows fall into different folds
  yeast: {benchmark: yeast}
  genbase: {benchmark: genbase}
  slashdot: {benchmark: slashdot}
  medical: {benchmark: medical}
  reuters_grouped:
    benchmark: reuters
    labels: *reuters_labels
    ignore: [id]
    bags: rows
    optional: true
  scene_split: {standard_split: scene, optional: true}
  yeast_split: {standard_split: yeast, optional: true}
  medical_split: {standard_split: medical, optional: true}
  enron_split: {standard_split: enron, optional: true}
  bibtex_split: {standard_split: bibtex, optional: true}
  tmc2007_split: {standard_split: tmc2007, optional: true}
  delicious_split: {standard_split: delicious, optional: true}
  goemotions_split:
    standard_split: goemotions
    header: false
    text: ["1"]
    tags: "2"
    ignore: ["3"]
    optional: true
  semeval_split:
    standard_split: semeval
    format: tsv
    text: [Tweet]
    labels:
      [anger, anticipation, disgust, fear, joy, love, optimism, pessimism, sadness, surprise, trust]
    ignore: [ID]
    optional: true
  imclef07a_split: {standard_split: imclef07a, optional: true}
  cellcycle_split: {standard_split: cellcycle, optional: true}
  cooking_split: {standard_split: cooking, training_rows: 12404, optional: true}

# LP methods with the same learner and parameters share one fit.
method_definitions:
  br_svm:
    title: BR SVM
    type: br
    learner: mlregret.LinearSVM
    parameters: {C: 1}
  br_mlrules:
    title: BR MLRules
    type: br
    learner: mlregret.MLRules
    parameters: {n_rules: 50, shrinkage: 0.5, criterion: newton} # inferred: see docs/explanation/method.md
    preprocessing: encode
  lp_plus:
    title: LP+ pSVM
    type: lp_plus
    learner: mlregret.PairwiseSVM
    parameters: {C: 1}
  lp_psvm:
    title: LP pSVM
    type: lp_mode
    learner: mlregret.PairwiseSVM
    parameters: {C: 1}
  lp_svm:
    title: LP SVM
    type: lp
    learner: mlregret.PairwiseSVM
    parameters: {C: 1}
  pcc:
    title: PCC
    type: pcc
    learner: sklearn.linear_model.LogisticRegression
    parameters: {max_iter: 1000}
    optional: true
  lp_plus_platt:
    title: LP+ Platt
    type: lp_plus
    learner: mlregret.PairwiseSVM
    parameters: {C: 1, calibration: platt}
    optional: true
  constant: {title: Constant, type: constant, optional: true}
  br_linear: {title: BR linear, type: br_linear, optional: true}
  br_logistic:
    title: BR logistic
    type: br_plus
    learner: sklearn.linear_model.LogisticRegression
    parameters: {max_iter: 1000}
    optional: true
  cc:
    title: CC
    type: cc
    learner: sklearn.linear_model.LogisticRegression
    parameters: {max_iter: 1000}
    optional: true
  ecc:
    title: ECC
    type: ecc
    learner: sklearn.linear_model.LogisticRegression
    parameters: {max_iter: 1000}
    optional: true
  rakel:
    title: RAkEL
    type: rakel
    learner: sklearn.linear_model.LogisticRegression
    parameters: {max_iter: 1000}
    optional: true
  mlknn: {title: ML-kNN, type: mlknn, optional: true}
  joint: {title: Joint, type: joint, optional: true}
  joint_independent: {title: Joint as independent, type: joint_independent, optional: true}
