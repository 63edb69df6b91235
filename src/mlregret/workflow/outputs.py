"""The files that each target stands for."""

from collections.abc import Iterable

from mlregret.data.synthetic import PROBLEMS
from mlregret.presentation.rendering import FORMATS
from mlregret.workflow.plan import Plan, stored_files

PAPER_TABLES = ("table1", "table2", "table3", "table4", "figure1")
_SYNTHETIC_TABLES = {"table1": ("independent", "dependent"), "figure1": ("xor",)}
Named = dict[str, str]


class Outputs:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._path = plan, plan.path
        self.loss_tables = ["table1", "figure1", "table3", "table4", *plan.config["losses"][2:]]
        self.has_theory = any(map(plan.problem, plan.in_paper))
        self.has_rank_tests = len(plan.real) > 1 and len(plan.methods) > 1

        self.figure1 = self._named("figures/figure1.{}", "png", "pdf")
        self.comparison = self._named("{}.csv", "comparison", "ranks")
        self.rank_tests = self._named("{}.csv", "friedman")
        self.rank_tests |= self._named("figures/{}.svg", "ranks_hamming", "ranks_subset")
        self.plots = self._named("figures/{}.svg", "tradeoff")
        if plan.in_paper:
            self.plots |= self._named("figures/{}.svg", "agreement")
        self.theory_tables = self._named("theory/{}.csv", "propositions", "extremal", "suprema")
        self.theory_plots = self._named(
            "theory/{}.png", "proposition2", "extremal", "suprema", key="{}_plot"
        )
        self.regret = self._named("theory/{}.csv", "regret") | {
            "regret_plot": self._path("theory/regret.png")
        }
        self.theory = self.theory_tables | self.theory_plots | self.regret

        self.has_leakage = "reuters" in plan.in_paper
        studies = ["spread", "calibration", "shrinkage", "modes"] if plan.real else []
        studies += ["claim_counts"] * bool(plan.in_paper) + ["leakage"] * self.has_leakage
        self.studies = self._named("audit/{}.csv", *studies)
        plots = ["shrinkage"] * bool(plan.real) + ["spread"] * bool({*plan.real} & {*plan.in_paper})
        self.study_plots = self._named("audit/{}.svg", *plots, key="{}_plot")

    def _named(self, pattern: str, *names: str, key: str = "{}") -> Named:
        return {key.format(name): self._path(pattern.format(name)) for name in names}

    def scores(self, datasets: Iterable[str], study: str | None = None) -> list[str]:
        folder = f"audit/scores/{study}" if study else "scores"
        return [self._path(f"{folder}/{name}.csv") for name in datasets]

    def score_files(
        self, datasets: Iterable[str], study: str | None = None
    ) -> dict[str, list[str]]:
        """The CSV files, and the JSON files that must be beside them."""
        tables, prefix = self.scores(datasets, study), study or "scores"
        return {prefix: tables, f"{prefix}_details": [f"{path[:-3]}json" for path in tables]}

    def behind(self, datasets: Iterable[str], study: str | None = None) -> list[str]:
        """These data sets' scores, and every stored file that leads to them.

        Targets name them all. Snakemake rebuilds a missing file only if something asks for it, so
        after a failed job it would otherwise take the old tables for up to date.
        """
        plan, datasets = self._plan, list(datasets)
        files = [path for paths in self.score_files(datasets, study).values() for path in paths]
        files += [plan.prepared(name) for name in datasets if not plan.problem(name)]
        return files + stored_files(*(plan.scored_methods(name, study) for name in datasets))

    def behind_audit(self) -> list[str]:
        files = self.behind(self._plan.datasets, "repeats") + self.behind(
            self._plan.real, "variants"
        )
        files += self.behind(["reuters_grouped"] * self.has_leakage, "grouped")
        return [*self.default(), *files, *self.studies.values(), *self.study_plots.values()]

    def theory_files(self) -> list[str]:
        curves = (self._plan.probed_methods("curves", problem) for problem in PROBLEMS)
        return [*self.theory.values(), *stored_files(*curves)]

    def table_datasets(self, table: str) -> list[str]:
        if table in _SYNTHETIC_TABLES:
            return [name for name in self._plan.in_paper if name in _SYNTHETIC_TABLES[table]]
        # A further loss is ranked on the synthetic problems only if there is nothing else.
        return self._plan.real or ([] if table in PAPER_TABLES else self._plan.datasets)

    def table_files(self, table: str, folder: str = "tables") -> list[str]:
        return [self._path(f"{folder}/{table}.{suffix}") for suffix in FORMATS]

    def table(self, table: str) -> list[str]:
        files = self.table_files(table) + self.behind(self.table_datasets(table))
        if self._plan.in_paper and table in PAPER_TABLES:
            files += self.table_files(table, "paper")
        if table == "figure1" and self.table_datasets(table):
            files += self.figure1.values()
            files += stored_files(self._plan.probed_methods("regions", "xor"))
        return files

    @property
    def tables(self) -> list[str]:
        return [name for name in ("table2", *self.loss_tables) if self.table_datasets(name)]

    def report_inputs(self, audit: bool = False) -> dict[str, str | list[str]]:
        plan = self._plan
        inputs: dict[str, str | list[str]] = {**self.score_files(plan.datasets), **self.plots}
        inputs["prepared"] = list(map(plan.prepared, plan.real))
        if plan.in_paper:
            inputs |= self.comparison | self._named("{}.csv", "claims")
        if self.table_datasets("figure1"):
            inputs["figure1"] = self.figure1["png"]
        if self.has_rank_tests:
            inputs |= self.rank_tests
        if self.has_theory:
            inputs |= self.theory
        return inputs | self.studies | self.study_plots if audit else inputs

    def default(self) -> list[str]:
        files = [self._path("report.html"), self._path("summary.csv")]
        files += self.behind(self._plan.datasets)
        files += self.theory_files() if self.has_theory else []
        files += [path for table in self.tables for path in self.table(table)]
        for paths in self.report_inputs().values():
            files += [paths] if isinstance(paths, str) else paths
        return files
