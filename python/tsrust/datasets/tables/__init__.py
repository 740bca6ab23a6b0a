"""Tables with one row for each time point. Only the public functions import without pandas."""
