import sqlite3
from pathlib import Path

# Each run gets a fresh copy of these files. A tool can read them too.
connection = sqlite3.connect("data.db")
query = "SELECT sql FROM sqlite_schema WHERE type = 'table'"
for (definition,) in connection.execute(query):
    print(definition, end="\n\n")
connection.close()

for path in sorted(Path("documents").glob("*")):
    text = path.read_text(encoding="utf-8")
    print(f"{path}: {len(text)} characters")
