"""An object whose attribute names its state, as a model of `transitions` has."""
