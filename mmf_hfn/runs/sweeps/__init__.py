"""Many ordinary runs from one file, and the tables and plots of their scores."""
