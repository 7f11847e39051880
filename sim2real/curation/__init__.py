"""Find, check and create cases and toolkits."""
