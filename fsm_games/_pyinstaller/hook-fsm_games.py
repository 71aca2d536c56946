"""Take along the page's scripts and styles, which no import leads to."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("fsm_games")
