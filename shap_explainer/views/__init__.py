"""Ways to show an explanation: text, JSON and pictures."""
