"""The kinds of test, each written once. A data model adds its statistic and its arguments."""
