"""How unevenly do a space's words occur among each other's neighbors?"""

import pandas as pd

from derivbench.results.registry import Tabulation, table

COLUMNS = ["space", "scaling", "queries", "estimate", "skewness", "robin_hood", "antihubs"]


@table("tables/hubness.tsv")
def hubness(tabulation: Tabulation) -> pd.DataFrame:
    measured = tabulation.run.hubness
    rows = [{"space": space} | record for space in measured for record in measured[space]]
    return pd.DataFrame(rows, columns=COLUMNS)
