"""The global alignment kernel and its support vector machines."""
