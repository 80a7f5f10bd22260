"""Builds a wheel from exactly the image's context, and one from the sdist, and uses each outside the checkout."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
from pathlib import Path

from docker.utils.build import exclude_paths

ROOT = Path(__file__).resolve().parents[1]
# Whether a wheel has all its files shows just as well without the optimiser, in half the time.
UNOPTIMISED = "-Ccmake.build-type=None"


def run(*command: object, folder: Path) -> str:
    done = subprocess.run(list(map(str, command)), cwd=folder, text=True, capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}{done.stderr}failed: {' '.join(map(str, command))}")
    return done.stdout


def build(kind: str, source: Path, out: Path, *options: str) -> Path:
    run(sys.executable, "-m", "build", "--no-isolation", f"--{kind}", "--outdir", out, *options, folder=source)
    (built,) = out.iterdir()
    return built


def copy_context(to: Path) -> Path:
    """What `docker build` would send, by Docker's own reading of .dockerignore."""
    for name in exclude_paths(str(ROOT), (ROOT / ".dockerignore").read_text("utf-8").split()):
        if (ROOT / name).is_file():
            (to / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, to / name)
    return to


def unpack(sdist: Path, to: Path) -> Path:
    with tarfile.open(sdist) as archive:
        archive.extractall(to, filter="data")
    (source,) = to.iterdir()
    return source


def install_and_solve(wheel: str, programs: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(programs / "pip", "uninstall", "--yes", "sprouts-solver", folder=folder)
        run(programs / "pip", "install", "--no-compile", wheel, folder=folder)
        outcome = json.loads(run(programs / "sprouts", "solve", 9, "--json", folder=folder))["outcome"]
        listed = map(json.loads, run(programs / "sprouts", "library", "--json", folder=folder).splitlines())
        packs = {Path(proof["file"]).name: Path(proof["file"]).read_bytes() for proof in listed}
    if outcome != "win":
        sys.exit(f"{wheel} says that 9 spots is a {outcome}")
    if packs != {path.name: path.read_bytes() for path in ROOT.glob("jobs/proofs/library/*.pack")}:
        sys.exit(f"{wheel} does not have the checkout's library")


def check_tests(source: Path, programs: Path) -> None:
    """The checkout's tests have just passed, so this runs those that could miss a file which the sdist leaves out."""
    tracked = map(Path, run("git", "ls-files", "-z", folder=ROOT).split("\0"))
    if missing := {str(path.parent) for path in tracked if not (source / path).exists()}:
        sys.exit(f"the sdist lacks files of {', '.join(sorted(missing))}")
    run(programs / "pytest", "--collect-only", folder=source)
    print(run(programs / "pytest", "-q", "tests/test_results.py", folder=source))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        venv.create(work / "venv", with_pip=True)
        programs = work / "venv/bin"
        wheel = build("wheel", copy_context(work / "context"), work / "from-context", UNOPTIMISED)
        install_and_solve(str(wheel), programs)
        print("the wheel from the image's context solves a start")

        source = unpack(build("sdist", ROOT, work / "sdist"), work / "unpacked")
        install_and_solve(f"{build('wheel', source, work / 'from-sdist', UNOPTIMISED)}[test]", programs)
        print("the wheel from the sdist solves a start")
        check_tests(source, programs)


if __name__ == "__main__":
    main()
