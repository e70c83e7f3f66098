"""Request Tracker 5, from Debian's packages, on SQLite."""

import os
import shutil
import subprocess
from pathlib import Path
from string import Template
from typing import Any

FILES = Path(__file__).parent
CODE = Path("/usr/share/request-tracker5")


def apps(launcher: Any) -> list[Any]:
    class RequestTracker(launcher.App):  # type: ignore[name-defined]
        files, database, user = FILES, "rt.sqlite3", "root"

        def env(self) -> dict[str, Any]:
            return {"RT_SITE_CONFIG": self.data / "RT_SiteConfig.pm", "RT_SITE_CONFIG_DIR": self.data / "none",
                    "APP_PASSWORD": launcher.PASSWORD}

        def configure(self) -> None:
            for folder in ("mason", "sessions", "none"):
                (self.data / folder).mkdir()
            template = Template((FILES / "RT_SiteConfig.pm").read_text())
            (self.data / "RT_SiteConfig.pm").write_text(template.safe_substitute(APP_DATA=self.data, APP_PORT=self.port or 80))

        def install(self) -> None:
            names = [package.split("=")[0] for package in self.packages]
            if subprocess.run(["dpkg", "-s", *names], capture_output=True).returncode:
                if not launcher.IS_ROOT:
                    raise launcher.Failure(f"first run: sudo apt-get install --no-install-recommends {' '.join(names)}")
                launcher.run("apt-get", "install", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600",
                             *self.packages, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
            self.home.mkdir()
            self.configure()
            self.call("/usr/sbin/rt-setup-database-5", "--action", "init", "--dba-password", "")
            self.call("perl", f"-I{CODE}/lib", FILES / "seed.pl")
            shutil.copy(self.data / self.database, self.home)

        def prepare(self) -> list[Any]:
            self.configure()
            shutil.copy(self.home / self.database, self.data)
            return [CODE / "libexec/rt-server", "--server", "Starlet", "--max-workers", 3, "--max-reqs-per-child", 100000,
                    "--host", launcher.HOST, "--port", self.port]

    return [RequestTracker("rt", "Request Tracker, a helpdesk", "request-tracker5=5.0.3*", "rt5-db-sqlite", "rt5-standalone",
                           "dbconfig-no-thanks")]
