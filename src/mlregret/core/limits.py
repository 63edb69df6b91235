"""Limits on input, past which a run is refused rather than left to exhaust the machine."""

from dataclasses import dataclass

from mlregret.core.errors import InputError


@dataclass(frozen=True)
class Limits:
    file_mb: float = 1000
    dense_cells: float = 200_000_000
    label_sets: int = 4000

    def check_dense(self, rows: int, columns: int, what: str, remedy: str) -> None:
        if rows * columns > self.dense_cells:
            raise InputError(
                f"{what}: {rows:,} rows by {columns:,} columns is past the limit of "
                f"{self.dense_cells:,.0f} dense cells. {remedy}, or raise limits.dense_cells "
                "in the config."
            )

    def check_label_sets(self, count: int, what: str) -> None:
        if count > self.label_sets:
            raise InputError(
                f"{what}: {count:,} distinct label sets is past the limit of {self.label_sets:,} "
                "for one-vs-one LP. Run BR alone (--methods br_svm,br_mlrules, or methods: "
                "[br_svm, br_mlrules] in the config), or raise limits.label_sets in the config."
            )


DEFAULT_LIMITS = Limits()
