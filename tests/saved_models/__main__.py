import json
import sys

from sklearn.base import clone

import tsrust
from catalog import output_of
from saved_models import CURRENT, MODELS, queries_for, series_for

CURRENT.mkdir(exist_ok=True)
record = CURRENT / "outputs.json"
outputs = json.loads(record.read_text()) if sys.argv[1:] else {}
for name in sys.argv[1:] or MODELS:
    model = clone(MODELS[name]).fit(series_for(MODELS[name], range(0, 12, 2)), [0, 0, 1, 1, 2, 2])
    tsrust.save(model, CURRENT / f"{name}.tsrust")
    outputs[name] = output_of(model, queries_for(model)).tolist()
lines = [f"{json.dumps(name)}: {json.dumps(outputs[name])}" for name in sorted(outputs)]
record.write_text("{\n" + ",\n".join(lines) + "\n}\n")
