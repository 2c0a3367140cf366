"""Each module here fills one full-screen report."""
