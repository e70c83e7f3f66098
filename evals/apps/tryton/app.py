"""Tryton 8.0, an ERP with its jQuery web client sao, on SQLite: 68 parties and 51 products."""

import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
MODULES = {"company": "8.0.1", "country": "8.0.0", "currency": "8.0.0", "party": "8.0.4", "product": "8.0.2"}
# Tryton remembers which menus and rows a user left open. It forgets them here, so that cases are independent.
FORGET = "create trigger same_start after insert on ir_ui_view_tree_state begin delete from ir_ui_view_tree_state; end"


def apps(launcher: Any) -> list[Any]:
    class Tryton(launcher.App):  # type: ignore[name-defined]
        files, database = FILES / "site", "acme.sqlite"

        def env(self) -> dict[str, object]:
            return {"TRYTOND_DATABASE__URI": "sqlite://", "TRYTOND_DATABASE__PATH": self.data, "TRYTONPASSFILE": self.data / "password",
                    "TRYTOND_WEB__LISTEN": f"{launcher.HOST}:{self.port}", "TRYTOND_WEB__ROOT": self.home / "node_modules/tryton-sao"}

        def install(self) -> None:
            super().install()
            # The client looks for its libraries in its own folder.
            launcher.run("npm", "install", "--prefix", self.home, "--install-strategy=shallow", "--ignore-scripts", "tryton-sao@8.0.11")
            for name in ("custom.js", "custom.css"):
                (self.home / "node_modules/tryton-sao" / name).touch()
            (self.data / "password").write_text(launcher.PASSWORD)
            (self.data / self.database).touch()
            self.call(self.home / "bin/trytond-admin", "-d", "acme", "--email", "admin@example.com", "--activate-dependencies", "-u", *MODULES)
            self.call(self.home / "bin/python", self.home / "site/seed.py")
            shutil.copy(self.data / self.database, self.home)

        def prepare(self) -> list[object]:
            shutil.copy(self.home / self.database, self.data)
            with closing(sqlite3.connect(self.data / self.database)) as database, database:
                database.execute(FORGET)
            return [self.home / "bin/trytond", "-d", "acme"]

        def details(self) -> dict[str, object]:
            return {"records": shlex.join(["sqlite3", "-readonly", "-cmd", ".timeout 9000", str(self.data / self.database), f".read '{FILES}/records.sql'"])}

    return [Tryton("tryton", "an ERP's jQuery client: tabs, one URL", "trytond==8.0.11", *(f"trytond_{name}=={pin}" for name, pin in MODULES.items()))]
