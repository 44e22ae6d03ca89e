"""Layer 6: the stages that both the API and the workflow call."""
