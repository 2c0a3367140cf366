"""The full-screen reports. `table.py` lists them and says how to add one."""
