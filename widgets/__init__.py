"""These are the widgets of the screen. They draw what they are given, and open no file themselves."""
