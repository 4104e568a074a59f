import sqlite3
from contextlib import closing

from langchain.agents import create_agent
from langchain.tools import tool

with closing(sqlite3.connect("music.db")) as connection, connection:
    connection.execute("CREATE TABLE concerts (city TEXT, seats INTEGER)")
    rows = [("Paris", 800), ("Paris", 250), ("Oslo", 90)]
    connection.executemany("INSERT INTO concerts VALUES (?, ?)", rows)


@tool
def count_seats(city: str) -> str:
    """Count the concerts and seats in a city."""
    with closing(sqlite3.connect("music.db")) as connection:
        query = "SELECT COUNT(*), SUM(seats) FROM concerts WHERE city = ?"
        return str(connection.execute(query, (city,)).fetchall())


agent = create_agent("gpt-4o-mini", [count_seats])
for step in agent.stream({"messages": [("user", "How many seats?")]}, stream_mode="values"):
    step["messages"][-1].pretty_print()
