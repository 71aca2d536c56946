"""Take along what no import leads to: the page's files, and the list of installed libraries."""

from importlib.metadata import packages_distributions
from pathlib import Path

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files

from fsm_games._core.keep.ownership import FROZEN_LIST

libraries = Path(CONF["workpath"], FROZEN_LIST)
libraries.write_text("\n".join(packages_distributions()), "utf-8")
datas = [*collect_data_files("fsm_games"), (str(libraries), ".")]
