"""pgAdmin's settings: server mode, and no calls to other hosts."""

import os

SERVER_MODE = True
DATA_DIR = os.environ["APP_DATA"] + "/pgadmin"
LOG_FILE = DATA_DIR + "/pgadmin4.log"
DEFAULT_SERVER_PORT = int(os.environ["APP_PORT"])
COMPRESS_LEVEL = 1
UPGRADE_CHECK_ENABLED = SHOW_GRAVATAR_IMAGE = LLM_ENABLED = AUTO_DISCOVER_SERVERS = USE_OS_SECRET_STORAGE = False
