"""ARFF, as WEKA, Mulan, MEKA and Clus write it."""
