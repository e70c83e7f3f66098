"""Django's command line for Label Studio, with the routes of routes.py."""

import sys
import sysconfig

from django.conf import settings  # type: ignore[import-not-found]
from django.core.management import execute_from_command_line  # type: ignore[import-not-found]

# Label Studio's modules import each other as top-level packages.
sys.path.insert(1, f"{sysconfig.get_path('purelib')}/label_studio")
settings.ROOT_URLCONF = "routes"
execute_from_command_line()
