"""Turns what a customer wrote into commands for the flow engine."""
