"""What results share: their printed form, their notes, and the result of a test."""
