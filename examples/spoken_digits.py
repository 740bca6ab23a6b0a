"""Recognise spoken digits from their MFCCs, with the nearest neighbour under DTW.

python examples/spoken_digits.py FOLDER

The folder holds WAV files whose names start with the digit and an underscore, like 7_theo_0.wav in
the Free Spoken Digit Dataset. Every second recording of each digit is a test case. This needs
pip install librosa.
"""

import sys
from pathlib import Path

import librosa
import numpy as np
from sklearn.pipeline import make_pipeline

from tsrust import KNNClassifier
from tsrust.preprocessing import MapSeries, Resample, Standardize

RATE = 8000


def mfcc(audio):
    """Return 13 channels, with a time point every 10 ms."""
    return librosa.feature.mfcc(y=audio, sr=RATE, n_mfcc=13, n_fft=256, hop_length=80, n_mels=26)


paths = sorted(Path(sys.argv[1]).glob("*.[wW][aA][vV]")) if len(sys.argv) == 2 else []
if not paths:
    sys.exit(__doc__)
audio = [librosa.load(path, sr=RATE)[0] for path in paths]
digits = np.array([path.name.partition("_")[0] for path in paths])
is_test = np.array([np.sum(digits[:i] == digit) % 2 == 1 for i, digit in enumerate(digits)])
train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)

# DTW adds up a cost for every step, so without Resample it would favour the shortest recordings.
features = make_pipeline(MapSeries(mfcc), Resample(), Standardize())
X_train = features.fit_transform([audio[i] for i in train])
X_test = features.transform([audio[i] for i in test])
model = KNNClassifier(weighting="distance").fit(X_train, digits[train])

predicted, scores = model.predict(X_test, return_scores=True)
for i, digit, score in list(zip(test, predicted, scores.max(axis=1), strict=True))[:10]:
    print(f"{paths[i].name:<22} heard {digit}, score {score:.3f}")

accuracy, confusion = model.evaluate(X_test, digits[test])
print(f"\naccuracy {accuracy:.3f} on {len(test)} recordings, after training on {len(train)}")
print("rows: spoken, columns: heard")
print(" " * 3, *(f"{digit:>3}" for digit in model.classes_))
for digit, row in zip(model.classes_, confusion, strict=True):
    print(*(f"{cell:>3}" for cell in [digit, *row]))
