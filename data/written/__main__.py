"""Print every written example as one JSON line."""

import json

from .rows import rows

for row in rows():
    print(json.dumps(row))
