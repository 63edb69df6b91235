"""The paper's propositions, as checks that can be run."""
