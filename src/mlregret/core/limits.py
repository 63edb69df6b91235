"""Limits on input, past which a run is refused rather than left to exhaust the machine."""

from dataclasses import dataclass

from mlregret.core.errors import InputError


@dataclass(frozen=True)
class Limits:
    """The config's `limits`, with a check for each. `what` names the input in a refusal."""

    file_mb: float = 500  #: of a file's content
    dense_cells: float = 100_000_000  #: of any one dense matrix
    label_sets: int = 4000  #: distinct ones, where a model is fitted for each pair
    rows: int = 2_000_000  #: of a table
    text_cells: int = 4_000_000  #: of a table

    def check_size(self, size: int, what: object) -> None:
        """Refuse content of too many bytes."""
        if size > self.file_mb * 1e6:
            raise InputError(
                f"{what}: its content is past the limit of {self.file_mb:g} MB. "
                "Use fewer rows, or raise limits.file_mb in the config."
            )

    def check_table(self, rows: int, dense_columns: int, what: object, texts: int = 0) -> None:
        """Refuse a table of too many dense cells, rows or cells of text."""
        self.check_dense(rows, dense_columns, str(what), remedy="Save it as sparse ARFF")
        if rows > self.rows:
            raise InputError(
                f"{what}: it is past the limit of {self.rows:,.0f} rows. "
                "Use fewer, or raise limits.rows in the config."
            )
        if texts > self.text_cells:
            raise InputError(
                f"{what}: it is past the limit of {self.text_cells:,.0f} cells of text. Leave out "
                "IDs with `ignore=`, or raise limits.text_cells in the config."
            )

    def check_dense(self, rows: int, columns: int, what: str, remedy: str) -> None:
        """Refuse a dense matrix of too many cells, and suggest the `remedy`."""
        if rows * columns > self.dense_cells:
            raise InputError(
                f"{what}: {rows:,} rows by {columns:,} columns is past the limit of "
                f"{self.dense_cells:,.0f} dense cells. {remedy}, or raise limits.dense_cells "
                "in the config."
            )

    def check_label_sets(self, count: int, what: str) -> None:
        """Refuse too many label sets to fit a model for each pair of them."""
        if count > self.label_sets:
            raise InputError(
                f"{what}: {count:,} distinct label sets is past the limit of {self.label_sets:,} "
                "for one-vs-one LP. Run BR alone (the methods br_svm and "
                "br_mlrules), or raise limits.label_sets in the config."
            )


DEFAULT_LIMITS = Limits()
