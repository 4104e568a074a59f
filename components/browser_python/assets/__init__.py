"""The third-party files that the server sends to browsers: CodeMirror, Pyodide and wheels."""
