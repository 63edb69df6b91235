"""A tiny copy of the whole workflow, with oddly named data of a user's own."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.xdist_group("tiny paper")
ODD = "=<img src=x onerror=alert(1)> & 'é' 5%_|$a$"
BROWSER = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)


@pytest.fixture(scope="module")
def built(new_folder):
    folder = new_folder()
    folder.config = {
        "datasets": ["dependent", "xor", "orchard", ODD],
        "methods": ["br_svm", "lp_plus", "lp_svm"],
        "mirrors": [],
        "synthetic": {"pairs": 3},
        "theory": {"distributions": 50, "max_labels": 4, "sizes": [20, 400], "samples": 2},
        "audit": {"repeats": 2},
        "dataset_definitions": {
            "orchard": folder.dataset,
            ODD: folder.dataset | {"group": "age_years"},
        },
    }
    folder.run("--cores", "2")
    return folder


def read(folder, name):
    return pd.read_csv(folder.path / "results" / name)


def test_the_default_run(built):
    for table in ("table1", "table2", "table3", "table4", "figure1"):
        assert len(built.files(f"tables/{table}.*")) == len(built.files(f"paper/{table}.*")) == 3
    assert len(built.files("figures/figure1.*")) == 2
    assert list(read(built, "tables/table3.csv")["data set"]) == ["orchard", f"'{ODD}", "Avg. Rank"]
    comparison = read(built, "comparison.csv")
    assert list(comparison) == [
        "table",
        "dataset",
        "method",
        "loss",
        "paper",
        "ours",
        "z",
        "verdict",
    ]
    assert set(comparison.dataset) == {"dependent", "xor"} and len(comparison) == 14
    assert (read(built, "claims.csv").verdict == "not run").sum() == 8
    assert "Nothing to be done" in built.run()


def test_the_output_for_a_paper(built):
    table = read(built, "tables/subset.csv")
    assert list(table) == ["data set (Subset 0/1 loss ↓)", "BR SVM", "LP+ pSVM", "LP SVM"]
    means = read(built, "scores/orchard.csv").groupby(["loss", "method"]).value.mean()["subset"]
    assert table["LP SVM"][0].startswith(f"{means['lp_svm']:.4f} ± ")
    best = read(built, "best.csv").query("dataset == 'xor' and loss == 'subset'")
    assert "lp_svm" in set(best.method) and "br_svm" not in set(best.method)
    assert len(read(built, "wilcoxon.csv")) == 2 * 3
    assert [pdf[:4] for pdf in built.files("figures/ranks_*.pdf").values()] == [b"%PDF"] * 2


def test_regret_falls_only_where_the_method_can_fit(built):
    regret = (
        read(built, "theory/regret.csv")
        .set_index(["dataset", "loss", "method", "training_size"])
        .regret
    )
    xor = regret.sort_index()["xor", "subset"]
    assert xor["lp_svm", 400] < 0.1 < xor["lp_svm", 20] and xor["br_svm", 400] > 0.25
    assert regret.min() >= 0


def test_diff_prints_every_time(built):
    for _ in range(2):
        assert built.run("diff").splitlines()[-1].startswith("14 cells: ")


def test_snakemakes_own_report(built):
    built.run("--report", "snakemake.html")
    assert "decision regions" in (built.path / "snakemake.html").read_text(encoding="utf-8")


def test_changed_settings_are_named_and_not_judged(built, tmp_path):
    changed = built.copy_to(tmp_path / "copy")
    changed.config = built.config | {"alpha": 0.5, "datasets": ["dependent"]}
    changed.run()
    assert set(read(changed, "comparison.csv").method) == {"br_svm", "lp_svm", "bayes"}
    assert (read(changed, "claims.csv").verdict == "not run").sum() == 9
    report = (changed.path / "results/report.html").read_text(encoding="utf-8")
    top = report.partition('<div class="answer">')[0]
    assert "alpha is 0.5, not 0.95" in top
    assert "figure1, hamming, subset, table2, table3, table4." in top


def test_the_report_has_the_verdict_and_then_the_papers_figures_and_tables(built):
    report = (built.path / "results/report.html").read_text(encoding="utf-8")
    parts = ["cells are reproduced", "Each point is", "Table 1.", "Figure 1.", "Table 4."]
    places = [report.index(part) for part in [*parts, 'id="agreement"', 'id="claims"']]
    assert places == sorted(places)
    assert "and 8 could not be tested." in report


def test_the_audit(built):
    times = built.fit_times()
    built.run("audit")
    assert times.items() <= built.fit_times().items()
    assert '<h2 id="audit">' in (built.path / "results/report.html").read_text(encoding="utf-8")
    usual = read(built, "summary.csv").query("dataset == 'orchard' and method == 'lp_plus'")["mean"]
    at_095 = read(built, "audit/shrinkage.csv").query(
        "dataset == 'orchard' and choice == 'fixed' and alpha == 0.95"
    )
    assert list(at_095.value) == pytest.approx(list(usual))
    summary = read(built, "audit/scores/variants/orchard.csv").groupby(["method", "loss"]).value
    gaps = summary.mean()["lp_plus_search"] - summary.mean()["lp_plus"]
    chosen = read(built, "audit/shrinkage.csv").query("dataset == 'orchard' and choice != 'fixed'")
    assert list((chosen.low + chosen.high) / 2) == pytest.approx(list(gaps[chosen.loss]), abs=1e-5)
    repeats = (
        read(built, "audit/scores/repeats/orchard.csv")
        .groupby(["method", "loss", "repeat"])
        .value.mean()
    )
    spread = read(built, "audit/spread.csv").iloc[0]
    assert (
        spread["sd"] == pytest.approx(repeats[spread.method, spread.loss].std())
        and spread["sd"] > 0
    )


@pytest.mark.skipif(
    not BROWSER, reason="no Chromium on PATH, so the report is not opened in a browser"
)
def test_the_report_in_a_browser(built):
    report = (built.path / "results/report.html").as_uri()
    requests = []
    dialogs = []
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=BROWSER, args=offline).new_page(
            offline=True
        )
        page.on("request", lambda request: requests.append(request.url))
        page.on("dialog", lambda dialog: (dialogs.append(dialog), dialog.dismiss()))
        page.goto(report)
        assert "of 14 cells are reproduced" in page.locator(".headline").first.inner_text()
        assert page.get_by_role("rowheader", name=ODD, exact=True).count() >= 3
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) >= 9 and min(widths) > 0
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.set_viewport_size({"width": 700, "height": 800})
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert [url for url in requests if not url.startswith("data:")] == [report] and not dialogs
