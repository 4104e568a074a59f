"""The HTTP transport under the real model clients. It converts their requests to host requests."""
