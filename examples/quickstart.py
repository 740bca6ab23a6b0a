"""Fit all five methods, and print their accuracy and time.

python examples/quickstart.py                # on generated data
python examples/quickstart.py TRAIN TEST     # on .ts, .tsv, .arff or .csv files
"""

import sys
from time import perf_counter

from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from tsrust import Catch22, DrCIFClassifier, GAKClassifier, KNNClassifier, RocketClassifier
from tsrust.datasets import make_cbf, read_series
from tsrust.preprocessing import Interpolate

match sys.argv[1:]:
    case []:
        X_train, y_train = make_cbf(30, random_state=0)
        X_test, y_test = make_cbf(300, random_state=1)
    case [train, test]:
        try:
            (X_train, y_train), (X_test, y_test) = read_series(train), read_series(test)
        except (OSError, ValueError) as error:
            sys.exit(str(error))
        if y_train is None or y_test is None or y_train.dtype == float:
            sys.exit("Both files need class labels.")
        # Some files have missing values.
        X_train, X_test = Interpolate().transform(X_train), Interpolate().transform(X_test)
    case _:
        sys.exit(__doc__)

lengths = [x.shape[1] for x in [*X_train, *X_test]]
span = f"{min(lengths)} to {max(lengths)}" if len(set(lengths)) > 1 else lengths[0]
print(f"{len(X_train)} training and {len(X_test)} test cases in {len(set(y_train))} classes")
print(f"channels: {len(X_train[0])}, length: {span}\n")

models = {
    "Rocket": RocketClassifier(random_state=0),
    "1-NN DTW": KNNClassifier(),
    "GAK SVM": GAKClassifier(),
    "catch22 + forest": make_pipeline(Catch22(), RandomForestClassifier(random_state=0)),
    "DrCIF": DrCIFClassifier(resample=True, random_state=0),
}
print(f"{'method':<18}{'accuracy':>9}{'fit':>11}{'predict':>11}")
for name, model in models.items():
    start = perf_counter()
    model.fit(X_train, y_train)
    fitted = perf_counter()
    accuracy = model.score(X_test, y_test)
    print(f"{name:<18}{accuracy:>9.3f}{fitted - start:>9.3f} s{perf_counter() - fitted:>9.3f} s")
