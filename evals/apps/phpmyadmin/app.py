"""phpMyAdmin 5.2.1, unpacked from Debian's package, in French, on a MariaDB server of its own that holds a small shop."""

import os
import shlex
import shutil
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
MARIADB = "--no-defaults --skip-networking --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --character-set-server=utf8mb4"
# The shell outlives both servers, so that `stop` waits for MariaDB to shut down.
SERVE = f"""/usr/sbin/mariadbd {MARIADB} --datadir="$APP_DATA/cluster" --socket="$APP_DATA/socket" &
until test -S socket; do kill -0 $! || exit; sleep 0.1; done
PHP_CLI_SERVER_WORKERS=3 php -d "session.save_path=$APP_DATA/sessions" -S "$1" -t site & trap : TERM; wait; wait"""


def apps(launcher: Any) -> list[Any]:
    class PhpMyAdmin(launcher.App):  # type: ignore[name-defined]
        files, database, unprivileged = FILES, None, True

        def install(self) -> None:
            # Only its dependencies are installed, since the package would set up a system database and web server.
            launcher.run("apt-get", "download", *self.packages, cwd=self.data)
            package = next(self.data.glob("*.deb"))
            needs = [need.strip() for need in launcher.run("dpkg", "-f", package, "Depends").split(",") if "dbconfig" not in need]
            satisfy = ["apt-get", "satisfy", "-y", "--no-install-recommends", *needs, "mariadb-server-core", "mariadb-client-core"]
            if "\nInst " in launcher.run(*satisfy, "--simulate"):
                if not launcher.IS_ROOT:
                    raise launcher.Failure(f"first run: sudo {shlex.join(satisfy)}")
                launcher.run(*satisfy, "-o", "DPkg::Lock::Timeout=600", env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
            launcher.run("dpkg", "-x", package, self.data / "package")
            (self.data / "package/usr/share/javascript").symlink_to("/usr/share/javascript")
            self.home.mkdir()
            launcher.run("cp", "-rL", self.data / "package/usr/share/phpmyadmin", self.home / "site")
            paths = self.home / "site/libraries/vendor_config.php"
            paths.write_text(paths.read_text().replace("'/etc/phpmyadmin/", "ROOT_PATH . '").replace("'/var/lib/phpmyadmin/", "ROOT_PATH . '../"))
            shutil.copy(FILES / "config.inc.php", self.home / "site")
            (self.data / "seed.sql").write_text((FILES / "seed.sql").read_text().replace("$PASSWORD", launcher.PASSWORD))
            self.call("mariadb-install-db", *MARIADB.split(), f"--datadir={self.data}/cluster", "--skip-test-db", f"--extra-file={self.data}/seed.sql")
            shutil.copytree(self.data / "cluster", self.home / "cluster")

        def prepare(self) -> list[object]:
            launcher.run("cp", "-r", self.home / "site", self.home / "cluster", self.data)
            self.call("mkdir", "sessions", "tmp")
            launcher.run("chown", "-R", self.data.owner(), self.data)
            return ["sh", "-c", SERVE, "sh", f"{launcher.HOST}:{self.port}"]

        def details(self) -> dict[str, object]:
            return {"records": shlex.join(["php", str(FILES / "records.php"), str(self.data / "socket")])}

    return [PhpMyAdmin("phpmyadmin", "database console, on MariaDB, in French", "phpmyadmin=4:5.2.1*")]
