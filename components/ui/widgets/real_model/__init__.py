"""The "Use a real model" dialog. Start with `dialog.py`."""
