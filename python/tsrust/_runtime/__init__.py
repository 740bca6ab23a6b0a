"""What every call needs: threads, Dask, memory, extras, parameter checks and safe writes."""
