"""The Python that runs beside a learner's program: in Pyodide, or in a CPython child process.

It imports nothing from the app, uses relative imports only, and runs on Python 3.14 and later.
The server imports only modules without side effects, such as `protocol`.
"""
