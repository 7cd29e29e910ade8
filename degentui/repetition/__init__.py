"""What token ids alone say about repetition, and the alarm's rule."""
