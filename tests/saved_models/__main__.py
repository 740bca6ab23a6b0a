import json

from sklearn.base import clone

import tsrust
from catalog import output_of
from saved_models import FOLDER, MODELS, queries_for, series_for
from tsrust._estimator.model_file import FORMAT_VERSION

folder = FOLDER / f"format_{FORMAT_VERSION}"
folder.mkdir()
outputs = {}
for name, estimator in MODELS.items():
    model = clone(estimator).fit(series_for(estimator, range(0, 12, 2)), [0, 0, 1, 1, 2, 2])
    tsrust.save(model, folder / f"{name}.tsrust")
    outputs[name] = output_of(model, queries_for(model)).tolist()
lines = [f"{json.dumps(name)}: {json.dumps(values)}" for name, values in outputs.items()]
(folder / "outputs.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
