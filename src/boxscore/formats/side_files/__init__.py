"""The small files that come with a dataset: names, lists, labels of whole images."""
