"""Cacti 1.2.24, unpacked from Debian's package, on a MariaDB server of its own: 53 devices at 6 sites, and 13 users.

No poller runs, and the devices have loopback addresses with neither SNMP nor ping, so Cacti asks none of them anything.
"""

import os
import shlex
import shutil
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
MARIADB = "--no-defaults --skip-networking --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --character-set-server=utf8mb4"
START = f"""/usr/sbin/mariadbd {MARIADB} --datadir="$APP_DATA/cluster" --socket="$APP_DATA/socket" &
until test -S socket; do kill -0 $! || exit; sleep 0.1; done
"""
SEED = START + "mariadb --no-defaults --socket=socket --default-character-set=utf8mb4 < seed.sql; status=$?; kill $!; wait; exit $status"
# The shell outlives both servers, so that `stop` waits for MariaDB to shut down. Without password_hash, Cacti stores a hash that a case can name.
SERVE = START + """PHP_CLI_SERVER_WORKERS=3 php -d "session.save_path=$APP_DATA/sessions" -d disable_functions=password_hash,password_needs_rehash \\
    -S "$1" -t site & trap : TERM; wait; wait"""


def apps(launcher: Any) -> list[Any]:
    class Cacti(launcher.App):  # type: ignore[name-defined]
        files, database, unprivileged = FILES, None, True

        def install(self) -> None:
            # Only its dependencies are installed, since the package would set up a system database, a web server and a cron job.
            launcher.run("apt-get", "download", *self.packages, cwd=self.data)
            package = next(self.data.glob("*.deb"))
            needs = [need.strip() for need in launcher.run("dpkg", "-f", package, "Depends").split(",") if "dbconfig" not in need and "apache" not in need]
            satisfy = ["apt-get", "satisfy", "-y", "--no-install-recommends", *needs, "mariadb-server-core", "mariadb-client-core"]
            if "\nInst " in launcher.run(*satisfy, "--simulate"):
                if not launcher.IS_ROOT:
                    raise launcher.Failure(f"first run: sudo {shlex.join(satisfy)}")
                launcher.run(*satisfy, "-o", "DPkg::Lock::Timeout=600", env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
            launcher.run("dpkg", "-x", package, self.data / "package")
            share, site = self.data / "package/usr/share", self.home / "site"
            shutil.copytree(share / "cacti/site", site, symlinks=True)
            for link in [path for path in site.rglob("*") if path.is_symlink()]:
                target = os.path.normpath("/usr/share/cacti/site" / link.parent.relative_to(site) / link.readlink())
                link.unlink()
                if (own := self.data / f"package{target}").is_dir():
                    shutil.copytree(own, link)
                elif target.startswith("/usr/share/"):
                    link.symlink_to(target)
            shutil.copy(FILES / "config.php", site / "include")
            schema, seed = (share / "cacti/conf_templates/cacti.sql").read_text(), (FILES / "seed.sql").read_text()
            (self.data / "seed.sql").write_text(f"create database cacti; use cacti; set @password = '{launcher.PASSWORD}';\n{schema}\n{seed}")
            self.call("mariadb-install-db", *MARIADB.split(), f"--datadir={self.data}/cluster", "--skip-test-db",
                      f"--auth-root-socket-user={self.data.owner()}")
            self.call("sh", "-c", SEED)
            shutil.copytree(self.data / "cluster", self.home / "cluster")

        def prepare(self) -> list[object]:
            launcher.run("cp", "-r", self.home / "site", self.home / "cluster", self.data)
            self.call("mkdir", "sessions")
            launcher.run("chown", "-R", self.data.owner(), self.data)
            return ["sh", "-c", SERVE, "sh", f"{launcher.HOST}:{self.port}"]

        def details(self) -> dict[str, object]:
            return {"records": shlex.join(["php", str(FILES / "records.php"), str(self.data / "socket")])}

    return [Cacti("cacti", "network monitoring: devices, sites and users", "cacti=1.2.24*")]
