"""Structured output: a valid object for a schema, with values from the conversation.

`output_formats` finds the schema in the request. `objects` walks it, takes each value from
`fields`, and uses `placeholders` for a required value that the conversation does not have.
"""
