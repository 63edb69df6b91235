"""One distribution over label sets, stacked from members that were held out."""
