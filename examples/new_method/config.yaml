# In this folder: mlregret run --configfile config.yaml
datasets: [emotions, scene, yeast, medical]
methods: [stacked, br_logistic, cc, ecc, rakel, mlknn]
losses: [hamming, subset, f1, micro_f1, macro_f1, average_precision]
splitter: stratified

method_definitions:
  stacked:
    title: Stacked forest
    type: stacking.StackedForest
