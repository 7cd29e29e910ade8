"""Loading and running a language model."""
