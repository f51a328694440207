"""Classifiers that share one fit and predict_proba protocol."""
