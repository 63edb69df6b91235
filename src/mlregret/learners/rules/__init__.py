"""The paper's rule ensembles."""
