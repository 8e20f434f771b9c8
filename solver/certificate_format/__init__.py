"""What a certificate may say, and its bytes. The verifier writes this format, and the checker reads it."""
