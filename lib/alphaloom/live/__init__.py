"""The daily job: a model that keeps learning, tomorrow's orders, a journal of what was issued, and its monitor.

`versions` refits the chosen model on a schedule. `planning` makes one more day of the backtest from real `holdings`.
`journal` records each day, and `monitor` judges the record. Nothing here contacts a broker.
"""
