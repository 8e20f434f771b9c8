"""What pages show of cases: pictures, differences, charts, and which cases to list."""
