"""What a page does before it shows a campaign's cases."""
