"""From a sample sheet to the matrices and constraints that define a model."""
