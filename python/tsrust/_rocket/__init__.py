"""Random convolutions: MiniRocket, MultiRocket, Hydra, and ridge models on them."""
