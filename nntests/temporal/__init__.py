"""What series have in common: autocorrelation, autoregression, seasons, memory and order."""
