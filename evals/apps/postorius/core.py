"""Serves Mailman's REST API or, with the argument `seed`, fills its database."""

import sys
from itertools import product
from pathlib import Path
from wsgiref.simple_server import make_server

from mailman.config import config
from mailman.core.initialize import initialize
from zope.component import getUtility

GIVEN_NAMES = ("Ann", "Joann", "Carlos", "Dana", "Priya", "Sam", "Tom", "Zoe")
FAMILY_NAMES = ("Baker", "Lee", "Leeds", "Novak", "Okafor")
# Some names begin others, and two lists are called Design.
LISTS = {
    "acme.test": "announce board books compliance design dev devops events facilities finance hiring legal marketing newsletter press product qa release "
                 "research sales security support training travel",
    "lists.acme.test": "beta contributors design translators",
}


def seed() -> None:
    from mailman.app.lifecycle import create_list
    from mailman.interfaces.action import Action
    from mailman.interfaces.domain import IDomainManager
    from mailman.interfaces.member import DeliveryMode, MemberRole
    from mailman.interfaces.usermanager import IUserManager
    from mailman.utilities.datetime import now

    people = []
    for number, (given, family) in enumerate(product(GIVEN_NAMES, FAMILY_NAMES)):
        user = getUtility(IUserManager).create_user(f"{given}.{family}@acme.test".lower(), "" if number % 7 == 6 else f"{given} {family}")
        people.append(user.addresses[0])
        people[-1].verified_on = now()
    for domain in LISTS:
        getUtility(IDomainManager).add(domain)
    for number, (name, domain) in enumerate((name, domain) for domain, names in LISTS.items() for name in names.split()):
        mailing_list = create_list(f"{name}@{domain}")
        mailing_list.send_welcome_message = False
        mailing_list.description = "" if number % 5 == 4 else f"Mail about {name} at Acme"
        mailing_list.info = "Keep to the subject.\nPosts are archived." if number % 3 == 0 else ""
        mailing_list.advertised = name not in ("board", "legal", "security")
        mailing_list.subscribe(people[number], MemberRole.owner)
        for place, address in enumerate(people if name in ("announce", "dev") else people[number % 4::4]):
            member = mailing_list.subscribe(address)
            if place % 3:
                member.preferences.delivery_mode = (DeliveryMode.mime_digests, DeliveryMode.plaintext_digests)[place % 3 - 1]
            if place % 8 == 5:
                member.moderation_action = Action.hold
    config.db.commit()


initialize("mailman.cfg")
if sys.argv[1:] == ["seed"]:
    seed()
else:
    from mailman.rest.wsgiapp import make_application

    server = make_server(config.webservice.hostname, int(config.webservice.port), make_application())
    Path("ready").touch()
    server.serve_forever()
