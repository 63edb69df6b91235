"""Ways to cut a data set into folds. To add one, write its class and list it here."""

from mlregret.data.splitters.base import Splitter
from mlregret.data.splitters.column import ColumnSplitter
from mlregret.data.splitters.shuffled import ShuffledSplitter
from mlregret.data.splitters.stratified import StratifiedSplitter

SPLITTERS: dict[str, Splitter] = {
    "random": ShuffledSplitter(),
    "stratified": StratifiedSplitter(),
    "column": ColumnSplitter(),
}
