"""The default for tables: a plan that fits the time, and voters that are fitted in closed form."""
