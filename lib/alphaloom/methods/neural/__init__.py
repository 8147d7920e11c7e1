"""What every neural ranker shares: its inputs, backbones, training loop and saved form."""
