"""Cases: conversations with an agent, and what must happen in them. See docs/cases.md.

`runner` plays a `schema.Case`, and makes a `records.TurnRecord` of each turn. `scoring` compares
the two. `runner`, `recorder`, `scripted_model` and `arguments` import LangChain, and the server
does not import them.
"""
