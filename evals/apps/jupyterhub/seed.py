"""A university's hub: 127 users, so that the list pages. Some names begin others, and two tokens share a note."""

import time
from collections.abc import Callable
from typing import Any

FIRST = ["amara", "bruno", "chloe", "deniz", "elena", "farid", "greta", "hiro", "ines", "jonas", "kavya", "liam"]
LAST = ["adams", "berg", "costa", "diaz", "evans", "fischer", "gupta", "haddad", "ito", "jones"]
PEOPLE = [f"{first}.{last}" for last in LAST for first in FIRST]
USERS = [*PEOPLE, "elena.bergman", "liam.costa2", "guest", "guest1", "guest10", "grader"]
ADMINS = ["greta.adams", "hiro.evans"]
GROUPS = {
    "astro-lab": PEOPLE[3:10], "bio-101": PEOPLE[10:33], "bio-101-tutors": PEOPLE[33:37], "chem-lab": PEOPLE[40:49],
    "econ-200": PEOPLE[50:66], "gpu": PEOPLE[66:71], "gpu-large": PEOPLE[71:73], "instructors": [*ADMINS, "grader"],
    "ml-reading": PEOPLE[80:91], "physics-fall": PEOPLE[91:104], "physics-spring": PEOPLE[104:112], "visitors": [],
}
RUNNING = ["bruno.adams", "kavya.costa", "deniz.gupta", "jonas.jones", "chloe.diaz"]
TOKENS = ["backup script", "backup script", "idle culler", "laptop"]


def seed(api: Callable[..., Any], admin: str) -> None:
    api("POST", "users", {"usernames": USERS})
    for name in ADMINS:
        api("PATCH", f"users/{name}", {"admin": True})
    for name, members in GROUPS.items():
        api("POST", f"groups/{name}", {"users": members})
    for note in TOKENS:
        api("POST", f"users/{admin}/tokens", {"note": note})
    for name in RUNNING:
        api("POST", f"users/{name}/server")
    deadline = time.monotonic() + 120
    while len(api("GET", "users?state=ready")) < len(RUNNING):
        if time.monotonic() > deadline:
            raise TimeoutError("the users' servers did not start")
        time.sleep(0.3)
