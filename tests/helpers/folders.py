"""A user's folder in which commands are run, and where the tests' files are."""

import os
import shutil
import subprocess
import sys

import yaml

from mlregret.core.locations import PROJECT

FIXTURES = PROJECT / "tests" / "fixtures"
EXAMPLE = PROJECT / "examples" / "orchard"


class Folder:
    """A user's folder, with an overlay that selects one small data set and two models."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        shutil.copy(EXAMPLE / "orchard.csv", path)
        shutil.copy(FIXTURES / "own_learner.py", path)
        (path / "own_parts").mkdir(exist_ok=True)
        (path / "own_parts/settings.py").write_text("from .sizes import TREES\n")
        (path / "own_parts/sizes.py").write_text("TREES = 5\n")
        self.environment = os.environ | {
            "MLREGRET_MIRROR": "",
            "MLREGRET_OFFLINE": "1",
            "NO_PROXY": "127.0.0.1",
        }
        self.dataset = {"path": "orchard.csv", "labels": ["scab", "mildew", "canker"]}
        self.config = {
            "datasets": ["orchard"],
            "methods": ["br_svm", "mine"],
            "mirrors": [],
            "dataset_definitions": {"orchard": self.dataset},
            "method_definitions": {"mine": {"type": "lp_plus", "learner": "own_learner.Gated"}},
        }

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "mlregret.cli", *arguments]
        if arguments[0] == "run" and "--configfile" not in arguments:
            overlay = yaml.safe_dump(self.config, sort_keys=False)
            (self.path / "overlay.yaml").write_text(overlay)
            command += ["--configfile", "overlay.yaml"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            command, cwd=self.path, env=self.environment, start_new_session=True, **pipes, **options
        )

    def mlregret(self, *arguments, fails=False, **options):
        """Everything printed but progress. Checks the exit status, and that no traceback shows."""
        process = self.start(*arguments, **options)
        output = "".join(process.communicate(timeout=600))
        assert (process.returncode != 0) == fails and "Traceback" not in output, output
        return "".join(
            line
            for line in output.splitlines(keepends=True)
            if " left" not in line or "earlier run" in line
        )

    def run(self, *arguments, **options):
        return self.mlregret("run", *arguments, **options)

    def pending(self, *targets):
        """The log of each job that a run would start."""
        lines = self.run(*targets, "--dry-run").splitlines()
        return [line.split("results/logs/")[1] for line in lines if line.startswith("    log: ")]

    def files(self, pattern):
        found = sorted((self.path / "results").glob(pattern))
        return {
            str(path.relative_to(self.path)): path.read_bytes() for path in found if path.is_file()
        }

    def fit_times(self):
        return {
            path: path.stat().st_mtime_ns for path in self.path.glob("results/predictions/**/*.npz")
        }

    def copy_to(self, path):
        other = Folder(path)
        shutil.copytree(self.path, path, dirs_exist_ok=True)
        return other
