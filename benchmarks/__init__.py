"""Times the app as a real server, over the websocket that a browser uses."""
