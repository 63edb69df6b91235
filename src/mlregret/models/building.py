"""`make_method`, which reads the default config. Fitting must not import this file."""

from sklearn.pipeline import Pipeline

from mlregret.core.arrays import Categories
from mlregret.core.measures import LossLike
from mlregret.models.config import load_config
from mlregret.models.methods import Method
from mlregret.models.pipelines import build_pipeline


def make_method(
    name: str,
    *,
    loss: LossLike = "hamming",
    categories: Categories | None = None,
    random_state: int | None = None,
) -> Pipeline:
    """Build a method of the default config, with its preprocessing.

    Parameters
    ----------
    name : str
        Such as "joint", "br_svm", "lp_plus" or "ecc".
    loss : name, Loss or function
        What `predict` minimises unless told otherwise, where the method can adapt.
    categories : dict or None
        A `Dataset`'s `categories`, where it has nominal features.
    random_state : int or None
        The seed.

    Returns
    -------
    A Pipeline with the steps "preprocess" and "model".

    Examples
    --------
    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[0, 1]] * 3 + [[1, 1]] * 3
    >>> make_method("lp_plus", loss="subset").fit(X, Y).predict([[0], [9]]).tolist()
    [[0, 1], [1, 1]]
    """
    config = load_config({"methods": [name]})
    method = Method.from_config(config["method_definitions"][name], config["alpha"])
    pipeline = build_pipeline(method.standalone_model, categories, random_state)
    return pipeline.set_params(model__loss=loss)
