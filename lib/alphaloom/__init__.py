"""Alphaloom: formulaic alphas, multi-alpha rankers and backtests from daily stock bars."""
