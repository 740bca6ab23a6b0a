import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

plt = pytest.importorskip("matplotlib.pyplot")

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Run a script in a temporary folder, and return what it printed."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield run
    plt.close("all")


def accuracies(output, n_methods=5):
    """The first figure on the line of each method."""
    figures = re.findall(r"^(?:Rocket|1-NN|GAK|catch22|DrCIF)\D+([\d.]+)", output, re.MULTILINE)
    assert len(figures) == n_methods
    return np.array(figures, dtype=float)


def test_quickstart_on_generated_data(run):
    assert accuracies(run("quickstart.py")).min() > 0.8


@pytest.mark.parametrize("name", ["ArrowHead", "JapaneseVowels"])
def test_quickstart_on_archive_files(run, aeon_data, name):
    files = [aeon_data / name / f"{name}_{part}.ts" for part in ("TRAIN", "TEST")]
    assert accuracies(run("quickstart.py", *files)).min() > 0.6


def test_sensor_csv(run):
    output = run("sensor_csv.py")
    assert accuracies(output, 4).min() > 0.7
    assert re.search(r"predicted (\w+), labelled \1", output)
    assert Path("sensor_neighbors.png").exists()


def test_spoken_digits(run, tmp_path):
    pytest.importorskip("librosa")
    rng = np.random.default_rng(0)
    melodies = [(300, 900, 2000), (2000, 900, 300), (900, 2000, 300)]
    for digit, melody in enumerate(melodies):
        for take in range(4):
            pitch = np.repeat(melody, rng.integers(600, 1200, 3))
            audio = np.sin(2 * np.pi * pitch.cumsum() / 8000) + rng.normal(0, 0.05, len(pitch))
            wavfile.write(f"{digit}_tones_{take}.wav", 8000, (10_000 * audio).astype(np.int16))
    assert "accuracy 1.000 on 6 recordings" in run("spoken_digits.py", tmp_path)


def test_drcif_tour(run):
    output = run("drcif_tour.py")
    drcif, tsf = map(float, re.search(r"DrCIF ([\d.]+), TSF ([\d.]+)", output).groups())
    assert drcif > 0.9 > tsf
    assert "the trees' mean is the forest: True" in output
    assert len(list(Path().glob("drcif_*.png"))) == 2


def test_gak_svm(run):
    assert float(re.search(r"accuracy ([\d.]+), with", run("gak_svm.py"))[1]) > 0.9
    assert Path("gak_kernels.png").exists()


def test_live_activity(run):
    output = run("live_activity.py")
    assert float(re.search(r"([\d.]+) of the time points", output)[1]) > 0.9
    assert "relies most on az" in output
    assert set(re.findall(r"^09:00:\d\d (\w+)", output, re.MULTILINE)) == {"sit", "walk", "run"}
    assert len(list(Path().glob("activity_*.png"))) == 2
