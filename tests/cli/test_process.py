"""What only a real process shows."""

import os
import signal
import subprocess
import sys

import pytest

import stackviz as sv

COMMAND = [sys.executable, "-m", "stackviz"]


@pytest.mark.parametrize(
    ("line", "text"), [("--version", sv.__version__), ("--help", "examples:"), ("run --help", "stackviz learners")]
)
def test_help_imports_nothing_slow(line, text):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *line.split()]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in ran.stderr.splitlines()}
    assert text in ran.stdout
    assert "argparse" in imported
    assert imported.isdisjoint({"numpy", "pandas", "pydantic", "rich", "sklearn", "streamlit"})


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_and_ctrl_c_stops_cleanly():
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*COMMAND, "run", "digits", "--folds", "10", "--learners", "forest", "--jobs", "1"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        os.close(terminal)
        shown = read_until(screen, b"of 56 fits")
        process.send_signal(signal.SIGINT)
        shown += read_until(screen, b"interrupted")
        assert (process.wait(), process.stdout.read()) == (130, b"")
    os.close(screen)
    assert b"Traceback" not in shown


def read_until(screen, text):
    """Fails with OSError if the process ends first."""
    shown = b""
    while text not in shown:
        shown += os.read(screen, 4096)
    return shown


def test_the_model_is_saved_even_if_nobody_reads_the_scores(tmp_path):
    command = [*COMMAND, "run", "iris", "--learners", "lda", "--save", tmp_path / "iris.skops"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert list(sv.load_model(tmp_path / "iris.skops").classes_) == ["setosa", "versicolor", "virginica"]
