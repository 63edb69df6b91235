"""Real rows with the time at which each came, as DataFrames with the columns `tags` and `time`."""

import pandas as pd

from mlregret import load_dataset
from mlregret.experiment.datasets import fetch_files
from mlregret.tagging.columns import tags_of


def netflix() -> pd.DataFrame:
    """Return Netflix's titles in the order in which they were added, tagged by genre."""
    titles = _netflix_titles()
    return pd.DataFrame(
        {
            "text": titles.title + ". " + titles.description,
            "type": titles.type,
            "rating": titles.rating,
            "country": titles.country.str.split(",").str[0],
            "tags": titles.listed_in.str.split(", "),
            "time": titles.time,
        }
    )


def netflix_countries() -> pd.DataFrame:
    """Return the same titles with their casts, tagged by the countries that made them."""
    titles = _netflix_titles().dropna(subset="country")
    return pd.DataFrame(
        {
            "text": titles.title + ". " + titles.description + " " + titles.cast.fillna(""),
            "type": titles.type,
            "tags": titles.country.str.strip(", ").str.split(", "),
            "time": titles.time,
        }
    )


def cooking() -> pd.DataFrame:
    """Return the questions of Cooking Stack Exchange, in the order of their numbers."""
    [questions] = fetch_files({"standard_split": "cooking"}).files
    [numbers] = fetch_files({"standard_split": "cooking_ids"}).files
    data = load_dataset(questions)
    frame = data.X.assign(
        tags=tags_of(data.Y, data.label_names), time=pd.read_csv(numbers, header=None)[0]
    )
    return frame.sort_values("time", kind="stable")


def _netflix_titles() -> pd.DataFrame:
    [file] = fetch_files({"standard_split": "netflix"}).files
    titles = pd.read_csv(file)
    titles["time"] = pd.to_datetime(titles.date_added.str.strip(), format="mixed")
    return titles.dropna(subset="time").sort_values("time", kind="stable")
