"""What a change reruns, and what it must not."""

import os
import shutil

import pytest

from mlregret.core.locations import PROJECT


def fits(folder):
    return [
        log.split("/")[2].rsplit("-", 1)[0]
        for log in folder.pending("table3")
        if log.startswith("fit/")
    ]


def test_nothing_that_leaves_the_results_alone_reruns_anything(finished):
    (finished.path / "orchard.csv").touch()
    finished.config.update(limits={"label_sets": 9}, mirrors=["elsewhere"])
    assert "Nothing to be done" in finished.run("table3")


def test_alpha_a_loss_and_a_decoder_refit_nothing(finished):
    times = finished.fit_times()
    (before,) = finished.files("scores/*.csv").values()
    finished.config.update(alpha=0.3, losses=["f1", "macro_f1"], methods=["br_svm", "mine", "mode"])
    finished.config["method_definitions"]["mode"] = {
        "type": "lp_mode",
        "learner": "own_learner.Gated",
    }
    finished.run("results/tables/f1.md")
    (after,) = finished.files("scores/*.csv").values()
    assert finished.fit_times() == times
    changed = set(before.splitlines()) - set(after.splitlines())
    assert {line.split(b",")[1] for line in changed} == {b"mine"}
    assert after.count(b",f1,") == 9


def test_a_methods_settings_or_a_new_method_fit_that_alone(finished):
    finished.config["method_definitions"]["br_svm"] = {"parameters": {"C": 2}}
    finished.config["methods"].append("br_mlrules")
    assert sorted(fits(finished)) == ["br-LinearSVM", "br-MLRules"]


@pytest.mark.parametrize(
    "edited, expected",
    [
        ("orchard.csv", ["br-LinearSVM", "lp-Gated"]),
        ("own_learner.py", ["lp-Gated"]),
        ("own_parts/sizes.py", ["lp-Gated"]),
    ],
)
def test_editing_a_users_file(finished, edited, expected):
    with (finished.path / edited).open("a") as stream:
        stream.write("\n")
    os.utime(finished.path / edited, (1e9, 1e9))  # content decides, even if the date goes back
    assert sorted(fits(finished)) == expected


def test_losing_snakemakes_records_leaves_nothing_stale(finished):
    shutil.rmtree(finished.path / ".snakemake")
    finished.config["seed"] = 2
    assert sorted(fits(finished)) == ["br-LinearSVM", "lp-Gated"]


def test_tables_left_by_an_earlier_run_are_marked(finished):
    finished.config["alpha"] = 0.1
    assert "left by an earlier run" in finished.run("table4")
    notice = finished.path / "results/tables/OUTDATED.txt"
    assert notice.read_text().split("\n")[1:-1] == ["table3.csv", "table3.md", "table3.tex"]
    finished.run("table3")
    assert not notice.exists()


def test_a_failed_run_is_not_forgotten(finished):
    finished.config["folds"] = 301
    for _ in range(2):
        assert "fewer rows (300) than folds (301)" in finished.run("table3", fails=True)


def test_editing_the_library_reruns_the_stages_that_it_affects(finished, tmp_path):
    copy = tmp_path / "checkout"
    for part in ("src", "scripts", "workflow", "config", "profiles", "data/paper"):
        shutil.copytree(PROJECT / part, copy / part, copy_function=shutil.copy)
    for part in ("Snakefile", "data/sources.csv", "data/standard_splits.csv", "data/published.csv"):
        shutil.copy(PROJECT / part, copy / part)
    finished.environment["PYTHONPATH"] = str(copy / "src")

    def stages_after_editing(module):
        with (copy / "src" / "mlregret" / module).open("a") as stream:
            stream.write("EDITED = True\n")
        return sorted(log.split("/")[0] for log in finished.pending("table3"))

    assert stages_after_editing("presentation/rendering.py") == ["tabulate"]
    assert stages_after_editing("core/measures/f1.py") == ["score", "tabulate"]
    assert stages_after_editing("learners/svm/linear.py") == ["fit", "score", "tabulate"]


def test_cores_batches_and_the_order_of_targets_change_no_byte(folder, undisturbed):
    folder.config["folds_per_job"] = 1
    assert "Best for Hamming loss" in folder.run("orchard", "--cores", "2")
    assert len(folder.fit_times()) == 6 and not folder.files("tables/*")
    folder.run("table3")
    for pattern in ("scores/*", "tables/*"):
        assert folder.files(pattern) == undisturbed.files(pattern)
