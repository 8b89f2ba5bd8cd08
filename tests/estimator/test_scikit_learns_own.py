"""The installed scikit-learn's own tests of stacking, with our classes in the place of its own."""

import subprocess
import sys

RUN = """
import sys, pytest, sklearn.ensemble, stackviz
sklearn.ensemble.StackingClassifier, sklearn.ensemble.StackingRegressor = (
    stackviz.StackingClassifier, stackviz.StackingRegressor
)
code = pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", "sklearn.ensemble.tests.test_stacking"])
tested = sys.modules["sklearn.ensemble.tests.test_stacking"]
assert tested.StackingClassifier is stackviz.StackingClassifier
assert tested.StackingRegressor is stackviz.StackingRegressor
sys.exit(code)
"""


def test_scikit_learns_own_tests_pass():
    run = subprocess.run([sys.executable, "-c", RUN], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]
    assert " passed" in run.stdout
