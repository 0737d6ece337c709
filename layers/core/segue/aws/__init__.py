"""Segue's interfaces, implemented on AWS services."""
