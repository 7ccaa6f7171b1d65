"""Ways to show an explanation: message fields, text and pictures."""
