"""The paper's support vector machines."""
