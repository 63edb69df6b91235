"""The paper's propositions, checked."""
