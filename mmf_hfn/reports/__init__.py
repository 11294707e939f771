"""What a trained model gives to people: predictions, scores, the page that says why, and plots."""
