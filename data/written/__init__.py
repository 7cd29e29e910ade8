"""Model-written, model-labelled training replies: odd loops, and repetition that is correct.

`python -m data.written` prints them as JSON lines. The texts are in loops/ and legitimate/. Each
example there is a line `@@ kind`, the prompt, a line `@@`, and the reply, in the notation of `markup`.
"""
