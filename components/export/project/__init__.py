"""The Project's download. files/ has its templates, which never run in the app."""
